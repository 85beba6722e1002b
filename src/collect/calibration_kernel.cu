// Times calls of an empty function. The collector runs it with and without probes.

__device__ __noinline__ unsigned nearly_nothing(unsigned x) { return x + 1; }

__device__ __forceinline__ unsigned now() {
  unsigned time;
  asm volatile("mov.u32 %0, %%globaltimer_lo;" : "=r"(time)::"memory");
  return time;
}

// Each block is one warp, and writes its SM and the time that its calls took.
extern "C" __global__ void time_calls(uint2* results, unsigned calls) {
  unsigned sm;
  asm volatile("mov.u32 %0, %%smid;" : "=r"(sm));
  const unsigned start = now();
#pragma unroll 1
  for (unsigned done = 0; done < calls;) done = nearly_nothing(done);
  results[blockIdx.x] = {sm, now() - start};
}
