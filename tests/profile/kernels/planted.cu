// Device code with words that must not reach a shared profile.
#include <cstdio>

__device__ char table[] = "PLANTED_GLOBAL";
__constant__ char settings[] = "PLANTED_CONSTANT";

__device__ __forceinline__ float tripled(float x) { return 3 * x; }

extern "C" __global__ void sampled(float* data) {
  const float PLANTED_LOCAL = data[0];
  data[threadIdx.x] = tripled(PLANTED_LOCAL) + table[threadIdx.x] + settings[threadIdx.x];
}

extern "C" __global__ void never_sampled(unsigned* data) {
  data[0] = 0x4e414c50;  // its bytes spell PLAN
  printf("PLANTED_FORMAT %u", data[1]);
}
