// A second compilation unit, for a linked cubin with several line programs.
#include "helpers.cuh"

__device__ float starts_inlined(float x);

extern "C" __global__ void third(float* values) {
  values[threadIdx.x] = square(starts_inlined(values[0]));
}
