#include "print_occupancy.h"

using namespace gpu_test;

namespace {

void print_and_run(const Workload& workload, int threads_per_block) {
  print_occupancy(workload, threads_per_block);
  run(workload, 20, threads_per_block, 3);
}

void cooperative_launch_that_just_fits() {
  constexpr int kThreads = 256;
  const int blocks =
      print_occupancy(kGridSync, kThreads) * device_attribute(cudaDevAttrMultiProcessorCount);
  Launch launch(kGridSync, blocks, kThreads, 3);
  check(cudaLaunchCooperativeKernel(kGridSync.kernel, blocks, kThreads, launch.arguments(), 0,
                                    nullptr));
  launch.verify();
}

void clusters() {
  if (device_attribute(cudaDevAttrClusterLaunch) == 0) skip("this GPU has no clusters");
  cudaLaunchAttribute pairs{};
  pairs.id = cudaLaunchAttributeClusterDimension;
  pairs.val.clusterDim = {2, 1, 1};
  const cudaLaunchConfig_t config{.gridDim = 40, .blockDim = 128, .attrs = &pairs, .numAttrs = 1};
  print_occupancy(kClusterSync, 128);
  int resident = 0;
  check(cudaOccupancyMaxActiveClusters(&resident, kClusterSync.kernel, &config));
  std::printf("resident clusters: %d\n", resident);
  Launch launch(kClusterSync, config.gridDim, config.blockDim, 3);
  check(cudaLaunchKernelExC(&config, kClusterSync.kernel, launch.arguments()));
  launch.verify();
}

}  // namespace

int main(int argc, char** argv) {
  return run_cases(argc, argv,
                   {{"most_registers", [] { print_and_run(kMostRegisters, 256); }},
                    {"two_full_blocks", [] { print_and_run(kTwoFullBlocks, 1024); }},
                    {"one_full_block", [] { print_and_run(kOneFullBlock, 1024); }},
                    {"cooperative", cooperative_launch_that_just_fits},
                    {"clusters", clusters}});
}
