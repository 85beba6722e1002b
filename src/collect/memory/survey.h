#pragma once

#include <span>
#include <vector>

#include "collect/memory/region.h"

namespace warpglass::collect {

// Reads one context's memory with a kernel of our own, at the speed of that memory. The context
// must be current and idle. The kernel and a small buffer last as long as the context.
class MemorySurvey {
 public:
  explicit MemorySurvey(CUstream stream) : stream_(stream) {}

  std::vector<uint64_t> checksums(std::span<const Region> regions) {
    return run(regions, {}).first;
  }
  // For each target, an aligned word of `regions` that points into it, or 0. The targets are in
  // the order of their addresses.
  std::vector<uint64_t> pointers(std::span<const Region> regions, std::span<const Region> targets) {
    return run(regions, targets).second;
  }

 private:
  std::pair<std::vector<uint64_t>, std::vector<uint64_t>> run(std::span<const Region> regions,
                                                              std::span<const Region> targets);
  void prepare(size_t bytes);

  CUstream stream_;
  CUfunction kernel_ = nullptr;
  CUdeviceptr buffer_ = 0;
  size_t buffer_bytes_ = 0;
};

}  // namespace warpglass::collect
