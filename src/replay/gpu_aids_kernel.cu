// The kernels with which a replay is checked and timed.
#include "gpu_aids_layout.h"

using warpglass::replay::ComparedBytes;

namespace {

__device__ uint32_t word_at(uint64_t address, uint64_t bytes_left) {
  if (address % 4 == 0 && bytes_left >= 4) return *reinterpret_cast<const uint32_t*>(address);
  uint32_t word = 0;
  for (uint64_t at = 0; at < min(bytes_left, uint64_t{4}); ++at)
    word |= uint32_t{reinterpret_cast<const uint8_t*>(address)[at]} << 8 * at;
  return word;
}

__device__ uint64_t global_time() {
  uint64_t ns = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(ns));
  return ns;
}

}  // namespace

extern "C" __global__ void warpglass_compare(ComparedBytes* pairs) {
  ComparedBytes& pair = pairs[blockIdx.x];
  const uint64_t one = pair.one;
  const uint64_t other = pair.other;
  const uint64_t size = pair.size;
  unsigned words = 0;
  unsigned distance = 0;
#pragma unroll 4
  for (uint64_t at = 4 * (blockIdx.y * blockDim.x + threadIdx.x); at < size;
       at += 4 * gridDim.y * blockDim.x) {
    const uint32_t bits = word_at(one + at, size - at) ^ word_at(other + at, size - at);
    words += bits != 0 ? 1 : 0;
    distance += 32 - __clz(static_cast<int>(bits));
  }
  for (int lanes = 16; lanes > 0; lanes /= 2) {
    words += __shfl_down_sync(~0U, words, lanes);
    distance += __shfl_down_sync(~0U, distance, lanes);
  }
  if (threadIdx.x % 32 != 0 || words == 0) return;
  atomicAdd(&pair.words, words);
  atomicAdd(&pair.distance, distance);
}

extern "C" __global__ void warpglass_pause(uint64_t ns) {
  for (const uint64_t start = global_time(); global_time() - start < ns;) {
  }
}
