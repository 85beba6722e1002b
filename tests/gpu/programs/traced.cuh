#pragma once

#include "call_counter.h"
#include "workload.h"

// Code is written once, for both sides: the GPU makes the calls and the host counts them.
#define TRACED __host__ __device__ __noinline__
#define INLINED __host__ __device__ __forceinline__

// The first statement of a TRACED function. On the GPU it is a side effect, which keeps the
// optimiser from merging, hoisting or removing calls.
#ifdef __CUDA_ARCH__
#define COUNT_CALL(function) asm volatile("")
#else
#define COUNT_CALL(function) const gpu_test::CountedCall counted_call(#function)
#endif

// Defines the kernel `name` and its Workload from the function `name_thread`. Further arguments are
// the kernel's attributes.
#define WORKLOAD(constant, name, ...)                                                        \
  __global__ void __VA_ARGS__ name(unsigned* results, unsigned argument) {                   \
    const unsigned thread = linear_thread();                                                 \
    results[thread] = name##_thread(thread, argument);                                       \
  }                                                                                          \
  namespace gpu_test {                                                                       \
  extern const Workload constant{#name, reinterpret_cast<const void*>(name), name##_thread}; \
  }

__device__ __forceinline__ unsigned linear_thread() {
  const unsigned block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  const unsigned thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  return block * blockDim.x * blockDim.y * blockDim.z + thread;
}

INLINED void exit_thread() {
#ifdef __CUDA_ARCH__
  asm volatile("exit;");
#else
  throw gpu_test::ThreadExit();
#endif
}
