// Kernels for which one more register would mean fewer resident blocks, or no launch at all.
#include <cooperative_groups.h>

#include "register_pressure.cuh"

INLINED unsigned most_registers_thread(unsigned thread, unsigned argument) {
  return hold_across_calls<270>(thread, argument + thread % 3);
}
WORKLOAD(kMostRegisters, most_registers)

// Only some architectures hold 2,048 threads in an SM; the others ignore the second bound.
INLINED unsigned two_full_blocks_thread(unsigned thread, unsigned argument) {
  return hold_across_calls<40>(thread, argument + thread % 3);
}
WORKLOAD(kTwoFullBlocks, two_full_blocks, __launch_bounds__(1024, 2))

INLINED unsigned one_full_block_thread(unsigned thread, unsigned argument) {
  return hold_across_calls<70>(thread, argument + thread % 3);
}
WORKLOAD(kOneFullBlock, one_full_block, __launch_bounds__(1024, 1))

INLINED unsigned grid_sync_thread(unsigned thread, unsigned argument) {
  const unsigned value = hold_across_calls<70>(thread, argument);
#ifdef __CUDA_ARCH__
  cooperative_groups::this_grid().sync();
#endif
  return halve(value);
}
WORKLOAD(kGridSync, grid_sync, __launch_bounds__(256, 4))

// Blocks of 128 threads in clusters of two: each thread takes a value from the other block.
INLINED unsigned cluster_sync_thread(unsigned thread, unsigned argument) {
#if __CUDA_ARCH__ >= 900
  __shared__ unsigned offered[128];
  const cooperative_groups::cluster_group cluster = cooperative_groups::this_cluster();
  offered[threadIdx.x] = thread;
  const unsigned own = hold_across_calls<40>(thread, argument);
  cluster.sync();
  const unsigned taken = cluster.map_shared_rank(offered, cluster.block_rank() ^ 1)[threadIdx.x];
  cluster.sync();
#else
  const unsigned own = hold_across_calls<40>(thread, argument);
  const unsigned taken = thread ^ 128;
#endif
  return halve(own + taken);
}
WORKLOAD(kClusterSync, cluster_sync)
