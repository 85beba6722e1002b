#pragma once

#include <cstdint>

// What the host and gpu_aids_kernel.cu share.
namespace warpglass::replay {

struct ComparedBytes {
  uint64_t one;
  uint64_t other;
  uint64_t size;
  unsigned long long words;     // of four bytes, that differ
  unsigned long long distance;  // the sum over those of how many of their low bits are concerned
};

}  // namespace warpglass::replay
