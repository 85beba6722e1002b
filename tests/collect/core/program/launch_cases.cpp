// Programs that launch on the fake driver: launch_cases CASE. A launch is known by its blocks.
#include <cudaProfiler.h>
#include <dlfcn.h>
#include <nvtx3/nvToolsExt.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "collect/core/program/kernels_by_name.h"

namespace {

void launch(const std::string& name, unsigned blocks, CUstream stream = nullptr) {
  cuLaunchKernel(kernel(name), blocks, 1, 1, 1, 1, 1, 0, stream, nullptr, nullptr);
}

CUgraph capture(std::initializer_list<std::pair<const char*, unsigned>> launches) {
  CUgraph graph = nullptr;
  cuStreamBeginCapture(kStream, CU_STREAM_CAPTURE_MODE_GLOBAL);
  for (const auto& [name, blocks] : launches) launch(name, blocks, kStream);
  cuStreamEndCapture(kStream, &graph);
  return graph;
}

CUgraphExec instantiate(CUgraph graph) {
  CUgraphExec executable = nullptr;
  cuGraphInstantiateWithFlags(&executable, graph, 0);
  return executable;
}

void steps(unsigned first, unsigned last) {
  for (unsigned blocks = first; blocks <= last; ++blocks) {
    launch("step", blocks);
    launch("other", 100);
  }
}

// The range has steps 2 to 5, and the profiler is on for 4 to 8.
void ranges() {
  steps(1, 1);
  nvtxRangePushA("solve");
  steps(2, 3);
  cuProfilerStart();
  steps(4, 5);
  nvtxRangePop();
  steps(6, 8);
  cuProfilerStop();
  steps(9, 9);
}

// The first GPU has the odd steps, and the second the even ones.
void two_gpus() {
  for (unsigned blocks = 1; blocks <= 6; ++blocks) {
    CUcontext context = nullptr;
    cuDevicePrimaryCtxRetain(&context, blocks % 2 == 0 ? 1 : 0);
    cuCtxSetCurrent(context);
    steps(blocks, blocks);
  }
}

// Steps 2 and 3 come three seconds after the start of `record`, and step 4 after five.
void pauses() {
  const std::string settings = std::getenv("WARPGLASS_SETTINGS");
  const long long started = std::stoll(settings.substr(settings.find("started_ns=") + 11));
  const auto sleep_until = [&](long long seconds) {
    const timespec time{started / 1'000'000'000 + seconds, started % 1'000'000'000};
    clock_nanosleep(CLOCK_REALTIME, TIMER_ABSTIME, &time, nullptr);
  };
  steps(1, 1);
  sleep_until(3);
  steps(2, 3);
  sleep_until(5);
  steps(4, 4);
}

// What is captured inside the range is launched outside it, and the other way round.
void graphs_and_range() {
  CUgraphExec early = instantiate(capture({{"step", 1}, {"step", 2}}));
  nvtxRangePushA("solve");
  CUgraphExec late = instantiate(capture({{"step", 3}}));
  cuGraphLaunch(early, kStream);
  nvtxRangePop();
  cuGraphLaunch(late, kStream);
}

void changed_graph() {
  CUgraph first = capture({{"other", 1}, {"other", 2}});
  CUgraphExec graph = instantiate(first);
  cuGraphLaunch(graph, kStream);
  cuGraphExecUpdate(graph, capture({{"other", 3}, {"step", 4}}), nullptr);
  cuGraphLaunch(graph, kStream);
  const CUDA_KERNEL_NODE_PARAMS step{kernel("step"), 5};
  cuGraphExecKernelNodeSetParams(graph, first->nodes[0], &step);
  cuGraphLaunch(graph, kStream);
  cuGraphNodeSetEnabled(graph, first->nodes[1], 0);
  cuGraphLaunch(graph, kStream);
}

void conditional_graph() {
  CUgraph graph = capture({{"step", 1}});
  graph->nodes[0]->type = CU_GRAPH_NODE_TYPE_CONDITIONAL;
  cuGraphLaunch(instantiate(graph), kStream);
  steps(2, 2);
}

// The kernel ends at once twice, as in a warm-up, and then waits. Two blocks clear the flag.
void waits_later(const std::function<void()>& await_flag) {
  launch("set_flag", 1);
  await_flag();
  await_flag();
  launch("set_flag", 2);
  await_flag();
  launch("set_flag", 1, kStream);
}

template <typename Function>
Function* of_collector(const std::string& path, const char* name) {
  return reinterpret_cast<Function*>(dlsym(dlopen(path.c_str(), RTLD_NOW), name));
}

// Steps 1, 3 and 5 come while it records, and step 1 only if the driver has started it.
int restarts(const std::string& collector, bool has_started) {
  const auto start = [&] {
    return of_collector<int(const char*, const char*)>(collector, "warpglass_start")(
        std::getenv("WARPGLASS_PROFILE"), std::getenv("WARPGLASS_SETTINGS"));
  };
  auto* const stop = of_collector<int()>(collector, "warpglass_stop");
  for (unsigned blocks = 1; blocks < 5; blocks += 2) {
    nvtxRangePushA(("range " + std::to_string(blocks)).c_str());
    steps(blocks, blocks);
    nvtxRangePop();
    if (stop() != (has_started || blocks > 1 ? 0 : -1)) return 1;
    steps(blocks + 1, blocks + 1);
    if (start() != 0) return 1;
    if (start() != -1) return 1;  // it runs already
  }
  steps(5, 5);
  return 0;
}

}  // namespace

int main(int count, char** arguments) {
  const std::string name = count > 1 ? arguments[1] : "";
  const char* const injected = std::getenv("CUDA_INJECTION64_PATH");
  const std::string collector = injected != nullptr ? injected : "";
  if (name == "starts_late") unsetenv("CUDA_INJECTION64_PATH");
  if (name == "two_gpus") setenv("FAKE_GPUS", "2", 1);
  cuInit(0);
  nvtxMarkA("NVTX reads the environment at its first call");
  if (name == "clearenv") clearenv();
  CUcontext context = nullptr;
  cuDevicePrimaryCtxRetain(&context, 0);
  if (name == "restarts" || name == "starts_late") return restarts(collector, name == "restarts");
  const std::map<std::string, std::function<void()>> cases{
      {"ranges", ranges},
      {"clearenv", ranges},
      {"pauses", pauses},
      {"two_gpus", two_gpus},
      {"graphs_and_range", graphs_and_range},
      {"changed_graph", changed_graph},
      {"conditional_graph", conditional_graph},
      {"kernel_waits", [] { waits_later([] { launch("await_flag", 7); }); }},
      {"graph_waits",
       [] {
         CUgraphExec graph = instantiate(capture({{"await_flag", 7}}));
         waits_later([&] { cuGraphLaunch(graph, kStream); });
       }},
      {"_exit", [] { steps(1, 3), _exit(3); }},
      {"abort", [] { steps(1, 3), std::abort(); }},
      {"terminate", [] { steps(1, 3), std::raise(SIGTERM); }},
      {"terminate_in_launch", [] { setenv("FAKE_SIGNAL_IN_LAUNCH", "3", 1), steps(1, 4); }}};
  cases.at(name)();
  return 0;
}
