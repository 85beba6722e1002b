// Kernels that differ in what they need of an SM. The tests find lines by the words after them.
#include <cstdio>

#include "inlined.cuh"

__device__ __noinline__ float leaf(float x) { return x * x + 1.0f; }

__device__ __noinline__ float branch(const float* values, int n) {
  return leaf(fetch(values, n)) * leaf(values[0]);
}

__device__ __noinline__ int fibonacci(int n) {
  return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

extern "C" __global__ void tiled(float* values, const int* indexes, int n) {
  __shared__ float tile[3000];
  const float gathered = gather(values, indexes, threadIdx.x);  // call
  tile[threadIdx.x] = gathered;                                 // consumer
  __syncthreads();                                              // barrier
  float sum = tile[n];                                          // shared
  if (sum > 0) sum = branch(values, n);
  atomicAdd(values, sum);  // atomic
}

extern "C" __global__ void __launch_bounds__(1024, 1) spilling(float* values, int n) {
  float kept[80];
#pragma unroll
  for (int i = 0; i < 80; ++i) kept[i] = values[i * n];
#pragma unroll 1
  for (int step = 0; step < n; ++step) {
#pragma unroll
    for (int i = 0; i < 80; ++i) kept[i] = kept[i] * kept[(i + 7) % 80] + 1.0f;
  }
#pragma unroll
  for (int i = 0; i < 80; ++i) values[i * n] = kept[i];
}

// Its array lies in local memory, and nothing is spilled.
extern "C" __global__ void indexed(int* values, int n) {
  int table[200];
  for (int i = 0; i < n; ++i) table[i] = values[i];
  values[0] = table[values[n]];
}

template <int N>
__global__ void recursive(int* values) {
  printf("%d\n", fibonacci(values[N]));
}
template __global__ void recursive<3>(int*);
