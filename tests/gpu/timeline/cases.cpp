// Programs that are hard for a timeline, one for each argument.
#include <cuda_profiler_api.h>
#include <cupti_activity.h>
#include <dlfcn.h>
#include <nvtx3/nvToolsExt.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

#include "../programs/harness.h"
#include "case_kernels.h"

using namespace gpu_test;

namespace {

void tick_and_wait(unsigned launches) {
  for (unsigned i = 0; i < launches; ++i) launch_tick();
  check(cudaGetLastError());
  check(cudaDeviceSynchronize());
}

long peak_kib() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss;
}

void print_growth(const std::function<void()>& fifth) {
  fifth();
  const long early = peak_kib();
  for (int i = 0; i < 4; ++i) fifth();
  std::printf("growth in KiB: %ld\n", peak_kib() - early);
}

cudaStream_t other_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return stream;
}

void replay_large_graph() {
  cudaStream_t stream = other_stream();
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  for (int node = 0; node < 400; ++node) launch_tick(stream);
  cudaGraph_t graph = nullptr;
  check(cudaStreamEndCapture(stream, &graph));
  cudaGraphExec_t replayed = nullptr;
  check(cudaGraphInstantiateWithFlags(&replayed, graph, 0));
  print_growth([&] {
    for (int i = 0; i < 200; ++i) check(cudaGraphLaunch(replayed, stream));
    check(cudaDeviceSynchronize());
  });
}

// The long kernel keeps its buffer from being delivered while many more fill.
void flood_beside_long_kernel() {
  tick_and_wait(1);
  launch_pause(5100, other_stream());
  tick_and_wait(200'000);
}

void end_by(const std::function<void()>& ending, bool after_a_flush) {
  tick_and_wait(100);
  if (after_a_flush) usleep(500'000);
  ending();
}

void hang_until_terminated() {
  launch_pause(0);
  tick_and_wait(0);
  for (int i = 0; i < 100; ++i) launch_tick();
  launch_pause(10'000);
  usleep(200'000);
  std::raise(SIGTERM);
}

void fault_and_exit() {
  for (int i = 0; i < 100; ++i) launch_tick();
  launch_fault();
  std::exit(cudaDeviceSynchronize() == cudaErrorIllegalAddress ? 3 : 1);
}

void in_child(const std::function<void()>& work) {
  if (fork() != 0) return;
  work();
  std::exit(0);
}

void fork_and_spawn() {
  nvtxRangePushA("parent");
  in_child([] { tick_and_wait(1); });
  in_child([] { tick_and_wait(2); });
  tick_and_wait(3);
  in_child([] { nvtxMarkA("a child without CUDA"); });
  in_child([] { execl("/proc/self/exe", "timeline_cases", "ten", nullptr); });
  for (int status = 0; wait(&status) > 0;) {
    if (status != 0) std::exit(1);
  }
}

void take_over_cupti() {
  tick_and_wait(10);
  usleep(300'000);
  void* cupti = dlopen(("libcupti.so." + std::to_string(CUDA_VERSION / 1000)).c_str(), RTLD_NOW);
  if (cupti == nullptr) skip("there is no CUPTI");
  reinterpret_cast<decltype(&cuptiActivityRegisterCallbacks)>(
      dlsym(cupti, "cuptiActivityRegisterCallbacks"))(
      [](uint8_t** buffer, size_t* size, size_t* records) {
        *size = 1 << 20;
        *buffer = new uint8_t[*size]();
        *records = 0;
      },
      [](CUcontext, uint32_t, uint8_t*, size_t, size_t) {});
  tick_and_wait(10);
}

void mark_parts() {
  std::array<void*, 2> memory{};
  for (void*& each : memory) check(cudaMalloc(&each, 1 << 20));
  check(cudaFree(memory[0]));
  for (unsigned part = 1; part <= 2; ++part) {
    tick_and_wait(100);
    check(cudaProfilerStart());
    nvtxRangePushA("part");
    for (unsigned i = 0; i < part; ++i) launch_pause(20);
    nvtxRangePop();
    check(cudaProfilerStop());
  }
  tick_and_wait(100);
}

void tick_steadily() {
  nvtxRangePushA("all");
  for (int i = 0; i < 600; ++i) {
    tick_and_wait(1);
    usleep(5000);
  }
  std::raise(SIGKILL);
}

void use_odd_names() {
  nvtxMarkA("before CUDA");
  nvtxRangePushA("=1+1 <b>\"it's\"</b>\n");
  nvtxRangePushW(L"größe 日本 🙂");
  launch_long_name();
  nvtxRangePop();
  tick_and_wait(0);
}

}  // namespace

int main(int argc, char** argv) {
  return run_cases(argc, argv,
                   {{"ten", [] { tick_and_wait(10); }},
                    {"many", [] { print_growth([] { tick_and_wait(100'000); }); }},
                    {"large_graph", replay_large_graph},
                    {"flood", flood_beside_long_kernel},
                    {"fault", fault_and_exit},
                    {"abort", [] { end_by(std::abort, false); }},
                    {"interrupt", [] { end_by([] { std::raise(SIGINT); }, false); }},
                    {"quick_exit", [] { end_by([] { _exit(5); }, false); }},
                    {"kill", [] { end_by([] { std::raise(SIGKILL); }, true); }},
                    {"hang", hang_until_terminated},
                    {"children", fork_and_spawn},
                    {"other_profiler", take_over_cupti},
                    {"parts", mark_parts},
                    {"steady", tick_steadily},
                    {"names", use_odd_names}});
}
