// Graphs whose kernels give other results, or fault, unless they keep their launch's attributes.
#include <cooperative_groups.h>

#include <cstdio>

#include "harness.h"

using namespace gpu_test;
namespace cg = cooperative_groups;

extern "C" __global__ void add_cluster_size(unsigned* total) {
#if __CUDA_ARCH__ >= 900
  cg::this_cluster().sync();
  if (threadIdx.x == 0) atomicAdd(total, cg::this_cluster().num_blocks());
#endif
}

extern "C" __global__ void add_after_all_blocks(unsigned* total) {
  cg::this_grid().sync();
  if (threadIdx.x == 0) atomicAdd(total, 1);
}

namespace {

void launch_in_graph(void (*kernel)(unsigned*), cudaLaunchAttribute attribute) {
  unsigned* total = nullptr;
  cudaStream_t stream = nullptr;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  check(cudaMalloc(&total, sizeof(unsigned)));
  check(cudaMemset(total, 0, sizeof(unsigned)));
  check(cudaStreamCreate(&stream));
  const cudaLaunchConfig_t config{4, 32, 0, stream, &attribute, 1};
  if (cudaLaunchKernelEx(&config, kernel, total) != cudaSuccess)
    skip("this GPU has no such launch");
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  check(cudaLaunchKernelEx(&config, kernel, total));
  check(cudaStreamEndCapture(stream, &graph));
  check(cudaGraphInstantiate(&executable, graph));
  for (int round = 0; round < 2; ++round) check(cudaGraphLaunch(executable, stream));
  check(cudaLaunchKernelEx(&config, kernel, total));
  unsigned value = 0;
  check(cudaMemcpy(&value, total, sizeof value, cudaMemcpyDefault));
  std::printf("total: %u\n", value);
}

void clusters() {
  cudaLaunchAttribute attribute{cudaLaunchAttributeClusterDimension};
  attribute.val.clusterDim = {2, 1, 1};
  launch_in_graph(add_cluster_size, attribute);
}

void cooperative() {
  cudaLaunchAttribute attribute{cudaLaunchAttributeCooperative};
  attribute.val.cooperative = 1;
  launch_in_graph(add_after_all_blocks, attribute);
}

// A plain launch comes while CUPTI is still in its mode for graphs.
void clusters_after_graph() {
  cudaLaunchAttribute attribute{cudaLaunchAttributeIgnore};
  launch_in_graph(add_cluster_size, attribute);
  clusters();
}

}  // namespace

int main(int argc, char** argv) {
  return run_cases(argc, argv,
                   {{"clusters", clusters},
                    {"cooperative", cooperative},
                    {"clusters_after_graph", clusters_after_graph}});
}
