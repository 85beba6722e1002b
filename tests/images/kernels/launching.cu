// Each kernel's name begins with what it launches.
#include <cstdio>

#define KERNEL extern "C" __global__ void

KERNEL printing_child(int* value) { printf("%d\n", *value); }

KERNEL kernels_directly(int* value) { printing_child<<<1, 1>>>(value); }

__device__ __noinline__ void launch_child(int* value) { printing_child<<<1, 1>>>(value); }

KERNEL kernels_in_a_callee(int* value) { launch_child(value); }

KERNEL graphs_directly(cudaGraphExec_t graph) {
  cudaGraphLaunch(graph, cudaStreamGraphFireAndForget);
}
