// What the collector measures on each GPU before it traces.

__device__ __noinline__ unsigned nearly_nothing(unsigned x) { return x + 1; }

__device__ __forceinline__ unsigned now() {
  unsigned time;
  asm volatile("mov.u32 %0, %%globaltimer_lo;" : "=r"(time)::"memory");
  return time;
}

__device__ __forceinline__ unsigned own_sm() {
  unsigned sm;
  asm volatile("mov.u32 %0, %%smid;" : "=r"(sm));
  return sm;
}

// A block is one warp, and writes a BlockTime of calibration.cpp.
template <bool kChangesLanes>
__device__ __forceinline__ void time_loop(uint4* results, unsigned calls) {
  const unsigned sm = own_sm();
  const unsigned start = now();
  const unsigned first_cycle = clock();
  unsigned cycle = first_cycle;
  unsigned fewest_cycles = ~0U;
  unsigned kept = 0;
#pragma unroll 1
  for (unsigned done = 0; done < calls;) {
    if constexpr (kChangesLanes) {
      if (threadIdx.x != ++done % 2) kept = nearly_nothing(kept);
      __syncwarp();
    } else {
      done = nearly_nothing(done);
    }
    const unsigned before = cycle;
    cycle = clock();
    // The compiler may read the clock before the call, so the first span may hold none.
    if (before != first_cycle) fewest_cycles = min(fewest_cycles, cycle - before);
  }
  if (kept <= calls) results[blockIdx.x] = {sm, now() - start, cycle - first_cycle, fewest_cycles};
}

// They run with and without probes. In the second, each call has other lanes than the last.
extern "C" __global__ void time_calls(uint4* results, unsigned calls) {
  time_loop<false>(results, calls);
}

extern "C" __global__ void time_changing_calls(uint4* results, unsigned calls) {
  time_loop<true>(results, calls);
}
