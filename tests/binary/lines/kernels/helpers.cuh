#pragma once

// Inlined code from another file, two levels deep.
__device__ __forceinline__ float square(float x) { return x * x + 1.0f; }

__device__ __forceinline__ float polynomial(float x) {
  const float y = square(x);
  return y * square(y + x);
}
