#pragma once

#include <span>

#include <memory>
#include <utility>
#include <vector>

#include "collect/memory/region.h"

namespace warpglass::collect {

// A copy of some regions: on the GPU if there is room, and otherwise on the host.
// CUPTI's checkpoints are not used: they copy all memory, and undo what others write meanwhile.
class MemoryCopy {
 public:
  // The largest copy that there is room for, if it may take `most_on_host` bytes there.
  static size_t room(size_t most_on_host);

  // Freeing GPU memory waits for all kernels, so a copy that may outlive a launch stays off it.
  enum class Place : uint8_t { kAnywhere, kHost };

  // Throws Error if there is no room.
  MemoryCopy(std::vector<Region> regions, CUstream stream, size_t most_on_host,
             Place place = Place::kAnywhere);
  MemoryCopy(const MemoryCopy&) = delete;
  MemoryCopy& operator=(const MemoryCopy&) = delete;
  ~MemoryCopy();

  // These two wait for their copies, and throw Error if one fails.
  void restore(const std::vector<size_t>& indexes) const;
  // The regions must be in the order of their addresses, and one must hold all of these bytes.
  void read(CUdeviceptr address, std::span<uint8_t> bytes) const;

  // Gives the GPU memory that it has, or 0, for the caller to free. Freeing waits for all kernels.
  CUdeviceptr abandon() { return std::exchange(on_gpu_, 0); }

 private:
  void copy(const std::vector<size_t>& indexes, bool back) const;

  std::vector<Region> regions_;
  std::vector<size_t> offsets_;
  CUstream stream_;
  std::unique_ptr<uint8_t[]> on_host_;
  CUdeviceptr on_gpu_ = 0;
};

}  // namespace warpglass::collect
