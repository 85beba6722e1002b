// Launches kernels of the phases' tests whose counts and delays are known.
#include <cstdio>
#include <numeric>
#include <vector>

#include "../../images/kernels/phases.cu"
#include "harness.h"

using namespace gpu_test;

extern "C" __global__ void lets_next_start_early(unsigned delay_ns) {
  asm volatile("griddepcontrol.launch_dependents;");
  pipeline::delay(delay_ns);
}

namespace {

constexpr size_t kValues = 32 * 128;

void with_values(void (*launch)(float*)) {
  float* values = nullptr;
  std::vector<unsigned> bits(kValues);
  check(cudaMalloc(&values, kValues * sizeof(float)));
  check(cudaMemset(values, 0, kValues * sizeof(float)));
  launch(values);
  check(cudaGetLastError());
  check(cudaMemcpy(bits.data(), values, kValues * sizeof(float), cudaMemcpyDeviceToHost));
  std::printf("sum of bits: %u\n", std::accumulate(bits.begin(), bits.end(), 0U));
}

void launch_early(float* values) {
  cudaLaunchAttribute attributes[]{{cudaLaunchAttributeProgrammaticStreamSerialization},
                                   {cudaLaunchAttributeClusterDimension}};
  attributes[0].val.programmaticStreamSerializationAllowed = 1;
  attributes[1].val.clusterDim = {2, 1, 1};
  const cudaLaunchConfig_t config{2, 128, 0, nullptr, attributes, 2};
  // Loading a kernel would wait for the one that runs.
  check(cudaLaunchKernelEx(&config, other_waits, values));
  lets_next_start_early<<<1, 32>>>(50'000'000);
  check(cudaLaunchKernelEx(&config, other_waits, values));
}

}  // namespace

int main(int argc, char** argv) {
  return run_cases(
      argc, argv,
      {{"names", [] { with_values([](float* v) { with_names<<<1, 128>>>(v, 10); }); }},
       {"copied_steps", [] { with_values([](float* v) { copied_steps<<<1, 128>>>(v, 6, 7); }); }},
       {"partial_warp",
        [] { with_values([](float* v) { with_partial_warp<<<1, 70>>>(v, 3000, 5000); }); }},
       {"early_start", [] { with_values(launch_early); }}});
}
