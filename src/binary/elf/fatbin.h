#pragma once

#include <optional>
#include <vector>

#include "base/bytes.h"

namespace warpglass::binary {

constexpr uint64_t kMaxImageBytes = uint64_t{1} << 30;

// One cubin, PTX text or LTO module in a fatbin. It points into the fatbin's bytes.
class FatbinEntry {
 public:
  FatbinEntry(ByteView header, ByteView payload) : header_(header), payload_(payload) {}

  [[nodiscard]] bool is_cubin() const;
  [[nodiscard]] bool is_ptx() const;
  [[nodiscard]] uint32_t sm() const;
  // True for code such as sm_90a, which runs on no later GPU.
  [[nodiscard]] bool is_specific() const;
  // Decompressed.
  [[nodiscard]] Bytes contents() const;
  // Adds this entry to the body of a fatbin, with other contents.
  void append_with(ByteView contents, Bytes& body) const;

 private:
  ByteView header_;
  ByteView payload_;
};

bool is_fatbin(ByteView bytes);

// The size of a fatbin that is known only by its address.
size_t fatbin_size(const uint8_t* image);

// Throws Error for a fatbin that is cut off or damaged.
std::vector<FatbinEntry> read_fatbin(ByteView bytes);

// The cubin that the driver would load on a GPU of that architecture, if there is one.
std::optional<FatbinEntry> best_cubin(const std::vector<FatbinEntry>& entries, uint32_t gpu_sm);

// Adds a cubin that came from no fatbin to the body of one.
void append_cubin_entry(ByteView cubin, Bytes& body);

Bytes make_fatbin(ByteView body);

}  // namespace warpglass::binary
