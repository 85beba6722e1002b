#pragma once

#include <cstdio>

#include "harness.h"

namespace gpu_test {

// Prints what tracing must not change, and returns the resident blocks of one SM.
inline int print_occupancy(const Workload& workload, int threads_per_block) {
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, workload.kernel));
  int blocks = 0;
  check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, workload.kernel, threads_per_block,
                                                      0));
  std::printf("registers: %d\nshared bytes: %zu\nlargest block: %d\nresident blocks: %d\n",
              attributes.numRegs, attributes.sharedSizeBytes, attributes.maxThreadsPerBlock,
              blocks);
  return blocks;
}

}  // namespace gpu_test
