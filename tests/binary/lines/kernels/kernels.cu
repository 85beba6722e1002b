// Code whose line table the tests compare with nvdisasm's.
#include "helpers.cuh"

__device__ __noinline__ float starts_inlined(float x) { return polynomial(x); }

__device__ __noinline__ float calls_on(float x, int steps) {
  for (int i = 0; i < steps; ++i) {
    x = starts_inlined(x);
  }
  return square(x);
}

extern "C" __global__ void first(float* values, int steps) {
  float& value = values[threadIdx.x];
  value = calls_on(polynomial(value), steps);
}

extern "C" __global__ void second(float* values) {
  values[threadIdx.x] = starts_inlined(values[blockIdx.x]);
}
