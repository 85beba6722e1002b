#include "inlined.cuh"

__device__ float leaf(float x);

extern "C" __global__ void elsewhere(float* values, const int* indexes) {
  extern __shared__ float dynamic[];
  dynamic[threadIdx.x] = leaf(gather(values, indexes, blockIdx.x));
  values[0] = dynamic[indexes[0]];
}
