// What every mode must cope with. The size of its grid names each launch.
#include <dlfcn.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <thread>

#include "measured.h"
#include "values.h"

using namespace gpu_test;

namespace {

const auto kStart = std::chrono::steady_clock::now();

// 1 and 2, then 3 and 4, then 5 and 4, then 4 alone, and 5 and 4 again.
void changed_graph() {
  Values values;
  const auto make = [&](const void* kernel, unsigned blocks, cudaGraphNode_t& head) {
    cudaGraph_t made = nullptr;
    cudaGraphNode_t tail = nullptr;
    const std::array nodes{values.node(kernel, blocks), values.node(kAddOne, blocks + 1)};
    check(cudaGraphCreate(&made, 0));
    check(cudaGraphAddKernelNode(&head, made, nullptr, 0, nodes.data()));
    check(cudaGraphAddKernelNode(&tail, made, &head, 1, &nodes[1]));
    return made;
  };
  cudaGraphNode_t head = nullptr;
  cudaGraphNode_t other_head = nullptr;
  cudaGraphExec_t executable = nullptr;
  check(cudaGraphInstantiate(&executable, make(kAddOne, 1, head), 0));
  check(cudaGraphLaunch(executable, nullptr));
  cudaGraphExecUpdateResultInfo outcome{};
  check(cudaGraphExecUpdate(executable, make(kCosines, 3, other_head), &outcome));
  check(cudaGraphLaunch(executable, nullptr));
  const cudaKernelNodeParams changed = values.node(kAddTwo, 5);
  check(cudaGraphExecKernelNodeSetParams(executable, head, &changed));
  for (const unsigned is_enabled : {1, 0, 1}) {
    check(cudaGraphNodeSetEnabled(executable, head, is_enabled));
    check(cudaGraphLaunch(executable, nullptr));
  }
  values.print_sum();
}

// Launches 1, 3 and 5 come while the collector records.
void restarts() {
  Values values;
  const char* const path = std::getenv("CUDA_INJECTION64_PATH");
  void* const collector = path != nullptr ? dlopen(path, RTLD_NOW) : nullptr;
  for (unsigned blocks = 1; blocks <= 5; ++blocks) {
    values.launch(kAddOne, blocks);
    check(cudaDeviceSynchronize());
    if (collector == nullptr || blocks == 5) continue;
    const int result = blocks % 2 == 1
                           ? reinterpret_cast<int (*)()>(dlsym(collector, "warpglass_stop"))()
                           : reinterpret_cast<int (*)(const char*, const char*)>(dlsym(
                                 collector, "warpglass_start"))(std::getenv("WARPGLASS_PROFILE"),
                                                                std::getenv("WARPGLASS_SETTINGS"));
    if (result != 0) std::abort();
  }
  values.print_sum();
}

void four_launches() {
  Values values;
  for (unsigned blocks = 1; blocks <= 4; ++blocks) values.launch(kAddOne, blocks);
  values.print_sum();
  std::fflush(stdout);
}

// Launch 1 comes at once, 2 and 3 after five seconds, and 4 after seven. It waits only if recorded.
void pauses() {
  Values values;
  unsigned blocks = 0;
  for (const int seconds : {0, 5, 5, 7}) {
    if (std::getenv("CUDA_INJECTION64_PATH") != nullptr)
      std::this_thread::sleep_until(kStart + std::chrono::seconds(seconds));
    values.launch(kAddOne, ++blocks);
  }
  values.print_sum();
}

// Launch 1 is in a conditional node, and 2 is a plain one.
void conditional_graph() {
  Values values;
  cudaGraph_t graph = nullptr;
  cudaGraphNode_t node = nullptr;
  cudaGraphExec_t executable = nullptr;
  cudaGraphNodeParams branch{cudaGraphNodeTypeConditional};
  check(cudaGraphCreate(&graph, 0));
  check(cudaGraphConditionalHandleCreate(&branch.conditional.handle, graph, 1,
                                         cudaGraphCondAssignDefault));
  branch.conditional.type = cudaGraphCondTypeIf;
  branch.conditional.size = 1;
#if CUDART_VERSION >= 13000
  check(cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &branch));
#else
  check(cudaGraphAddNode(&node, graph, nullptr, 0, &branch));
#endif
  const cudaKernelNodeParams kernel = values.node(kAddOne, 1);
  check(cudaGraphAddKernelNode(&node, branch.conditional.phGraph_out[0], nullptr, 0, &kernel));
  check(cudaGraphInstantiate(&executable, graph, 0));
  check(cudaGraphLaunch(executable, nullptr));
  values.launch(kAddOne, 2);
  values.print_sum();
}

}  // namespace

int main(int argc, char** argv) {
  return run_cases(argc, argv,
                   {{"changed_graph", changed_graph},
                    {"conditional_graph", conditional_graph},
                    {"pauses", pauses},
                    {"restarts", restarts},
                    {"_exit", [] { four_launches(), _exit(3); }},
                    {"terminated", [] { four_launches(), std::raise(SIGTERM); }},
                    {"clearenv", [] { check(cudaFree(nullptr)), clearenv(), four_launches(); }}});
}
