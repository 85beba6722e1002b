#pragma once

__device__ __forceinline__ float fetch(const float* values, int index) {
  return __ldg(values + index);  // fetch
}

__device__ __forceinline__ float gather(const float* values, const int* indexes, int i) {
  return fetch(values, indexes[i]);  // gather
}
