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

// Runs with and without probes. A block is one warp, and writes a BlockTime of calibration.cpp.
extern "C" __global__ void time_calls(uint4* results, unsigned calls) {
  const unsigned sm = own_sm();
  const unsigned start = now();
  const unsigned first_cycle = clock();
  unsigned cycle = first_cycle;
  unsigned fewest_cycles = ~0U;
#pragma unroll 1
  for (unsigned done = 0; done < calls;) {
    done = nearly_nothing(done);
    const unsigned before = cycle;
    cycle = clock();
    // The compiler may read the clock before the call, so the first span may hold none.
    if (before != first_cycle) fewest_cycles = min(fewest_cycles, cycle - before);
  }
  results[blockIdx.x] = {sm, now() - start, cycle - first_cycle, fewest_cycles};
}
