// A second compilation unit, for a linked cubin with several line programs.
#include "helpers.cuh"

__device__ float starts_inlined(float x);

extern "C" __global__ void third(float* values) {
  values[threadIdx.x] = square(starts_inlined(values[0]));
}

// Its name stands where the first unit has another.
__device__ __forceinline__ float halved(float x) { return x * 0.5f - 3; }

extern "C" __global__ void fourth(float* values) { values[1] = halved(values[0]); }
