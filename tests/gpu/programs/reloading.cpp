// Loads and unloads one module after another. Kernel reloaded_N is launched with N blocks.
#include <cuda.h>

#include <cstdlib>
#include <string>

#include "harness.h"

using namespace gpu_test;

namespace {

void must(CUresult result) { check(result == CUDA_SUCCESS ? cudaSuccess : cudaErrorUnknown); }

CUgraph captured(CUstream stream, const std::function<void()>& launch) {
  CUgraph graph = nullptr;
  must(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  launch();
  must(cuStreamEndCapture(stream, &graph));
  return graph;
}

void reload(bool in_graphs) {
  check(cudaFree(nullptr));
  CUstream stream = nullptr;
  must(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
  for (unsigned round = 1; round <= 40; round += 2) {
    std::string ptx = ".version 7.0\n.target sm_75\n.address_size 64\n";
    const auto name = [](unsigned number) { return "reloaded_" + std::to_string(number); };
    for (const unsigned number : {round, round + 1})
      ptx += ".visible .entry " + name(number) + "() { ret; }\n";
    CUmodule module = nullptr;
    must(cuModuleLoadData(&module, ptx.c_str()));
    const auto launch = [&](unsigned number) {
      CUfunction kernel = nullptr;
      must(cuModuleGetFunction(&kernel, module, name(number).c_str()));
      must(cuLaunchKernel(kernel, number, 1, 1, 1, 1, 1, 0, stream, nullptr, nullptr));
    };
    const auto launch_both = [&](unsigned first, unsigned second) {
      return [=] { launch(first), launch(second); };
    };
    if (in_graphs) {
      CUgraphExec executable = nullptr;
      CUgraphExecUpdateResultInfo result{};
      must(cuGraphInstantiate(&executable, captured(stream, launch_both(round, round + 1)), 0));
      must(cuGraphLaunch(executable, stream));
      must(cuGraphExecUpdate(executable, captured(stream, launch_both(round + 1, round)), &result));
      must(cuGraphLaunch(executable, stream));
      must(cuStreamSynchronize(stream));
      must(cuGraphExecDestroy(executable));
    } else {
      launch_both(round, round + 1)();
      must(cuStreamSynchronize(stream));
    }
    must(cuModuleUnload(module));
  }
}

}  // namespace

int main(int argc, char** argv) {
  return run_cases(argc, argv,
                   {{"directly", [] { reload(false); }}, {"in_graphs", [] { reload(true); }}});
}
