#pragma once

#include <cuda.h>

#include <optional>

namespace warpglass::collect {

// One allocation, mapping or module variable, as the current context sees it.
struct Region {
  enum class Kind : uint8_t {
    kOwn,  // only work that this process gives to a GPU can write it
    kReadOnly,
    kManaged,
    kPinned,
    kShared,    // with another process, a network card or a graphics API
    kForeign,   // of another GPU or context
    kPageable,  // ordinary memory of the process, which some GPUs can use too
  };

  CUdeviceptr begin = 0;
  size_t size = 0;
  Kind kind = Kind::kOwn;
  // Where the range of addresses begins in which it is mapped. One array may span several mappings.
  CUdeviceptr reservation = 0;
  bool is_mapped = false;  // kernels of the current context can read it at this address

  [[nodiscard]] CUdeviceptr end() const { return begin + size; }
};

// Nothing for an address that the driver does not know. It can tell only some of what is shared.
std::optional<Region> region_at(CUdeviceptr address);

}  // namespace warpglass::collect
