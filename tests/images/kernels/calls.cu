// Every kind of call, return and exit that the rewriter must find.
#include <cassert>
#include <cstdio>

__device__ __noinline__ unsigned branching(unsigned n) {
  return n < 2 ? n : branching(n - 1) ^ (branching(n - 2) * 3 + n);
}

__device__ __noinline__ unsigned doubled(unsigned x) { return x * 2; }

__device__ __noinline__ unsigned flipped_or_gone(unsigned x) {
  if (x == 77) asm volatile("exit;");
  return ~x;
}

extern "C" __global__ void with_calls(unsigned* out, unsigned count, double* ratios) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= count) return;
#ifdef WITHOUT_POINTERS
  const auto chosen = [](unsigned x) { return doubled(flipped_or_gone(x)); };
#else
  unsigned (*volatile chosen)(unsigned) = i % 3 != 0 ? doubled : flipped_or_gone;
#endif
  out[i] = chosen(i) + branching(i % 5);
  if (out[5] == 3) printf("%u\n", i);
  assert(out[6] != 4);
  ratios[i] /= ratios[i + 1];
}

// Reads each launch constant that the entry probe reads.
extern "C" __global__ void without_calls(volatile unsigned* out) {
  unsigned long long grid_id;
  asm volatile("mov.u64 %0, %%gridid;" : "=l"(grid_id));
  out[0] = blockDim.x;
  out[1] = gridDim.x;
  out[2] = static_cast<unsigned>(grid_id);
}
