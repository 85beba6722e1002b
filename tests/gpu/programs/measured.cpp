// Ways of launching, for the tests of counters and samples. The size of its grid names each launch.
#include "measured.h"

#include <cuda.h>
#include <cuda_profiler_api.h>
#include <dlfcn.h>
#include <nvtx3/nvToolsExt.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <thread>
#include <vector>

#include "harness.h"

using namespace gpu_test;

namespace {

constexpr unsigned kBlock = 256;
constexpr size_t kValues = size_t{1} << 20;
constexpr size_t kBytes = kValues * sizeof(unsigned);

class Values {
 public:
  Values() {
    check(cudaMalloc(&data_, kBytes));
    check(cudaMemset(data_, 0, kBytes));
    check(cudaDeviceSynchronize());
  }

  void launch(const void* kernel, unsigned blocks, cudaStream_t stream = nullptr,
              unsigned threads = kBlock) {
    void* argument = &data_;
    check(cudaLaunchKernel(kernel, blocks, threads, &argument, 0, stream));
  }

  void print_sum() const {
    std::vector<unsigned> host(kValues);
    check(cudaDeviceSynchronize());
    check(cudaMemcpy(host.data(), data_, kBytes, cudaMemcpyDeviceToHost));
    std::printf("sum: %u\n", std::accumulate(host.begin(), host.end(), 0U));
  }

  cudaKernelNodeParams node(const void* kernel, unsigned blocks) {
    argument_ = static_cast<void*>(&data_);
    return {const_cast<void*>(kernel), blocks, kBlock, 0, &argument_};
  }

  [[nodiscard]] char* bytes() const { return static_cast<char*>(data_); }

 private:
  void* data_ = nullptr;
  void* argument_ = nullptr;
};

cudaStream_t new_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return stream;
}

// With the driver's own kernels, and launches that it refuses, in between.
void in_turn(unsigned launches) {
  Values values;
  for (unsigned blocks = 1; blocks <= launches; ++blocks) {
    values.launch(blocks % 2 == 1 ? kAddOne : kAddTwo, blocks);
    check(cudaMemsetAsync(values.bytes() + kBytes / 2, 1, 1001));
    check(cudaMemcpyAsync(values.bytes() + kBytes / 4, values.bytes(), 999, cudaMemcpyDefault));
    void* argument = &values;
    if (blocks % 7 == 0 &&
        cudaLaunchKernel(kAddOne, 1, 32, &argument, 1 << 20, nullptr) == cudaSuccess)
      std::abort();
  }
  values.print_sum();
}

// 11, then 12 beside 13, then 14.
void graph() {
  Values values;
  Values beside;
  const cudaStream_t main = new_stream();
  const cudaStream_t side = new_stream();
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  const auto follow = [&](cudaStream_t later, cudaStream_t earlier) {
    check(cudaEventRecord(event, earlier));
    check(cudaStreamWaitEvent(later, event));
  };
  for (int i = 0; i < 8; ++i) values.launch(kAddOne, 1, main);
  check(cudaStreamBeginCapture(main, cudaStreamCaptureModeGlobal));
  values.launch(kAddOne, 11, main);
  follow(side, main);
  values.launch(kAddTwo, 12, main);
  beside.launch(kAddOne, 13, side);
  check(cudaMemsetAsync(beside.bytes(), 0, 1001, side));
  check(cudaMemcpyAsync(beside.bytes() + kBytes / 2, beside.bytes(), kBytes / 16,
                        cudaMemcpyDeviceToDevice, side));
  follow(main, side);
  values.launch(kCosines, 14, main);
  cudaGraph_t captured = nullptr;
  cudaGraphExec_t executable = nullptr;
  check(cudaStreamEndCapture(main, &captured));
  check(cudaGraphInstantiate(&executable, captured, 0));
  check(cudaGraphDestroy(captured));
  for (int i = 0; i < 2; ++i) check(cudaGraphLaunch(executable, main));
  values.launch(kAddOne, 2, main);
  check(cudaGraphLaunch(executable, main));
  values.print_sum();
  beside.print_sum();
}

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

void threads(bool own_contexts) {
  std::vector<std::thread> all;
  check(cudaFree(nullptr));
  for (unsigned index = 1; index <= 3; ++index) {
    all.emplace_back([=] {
      CUcontext context = nullptr;
#if CUDA_VERSION >= 13000
      if (own_contexts && cuCtxCreate(&context, nullptr, 0, 0) != CUDA_SUCCESS) std::abort();
#else
      if (own_contexts && cuCtxCreate(&context, 0, 0) != CUDA_SUCCESS) std::abort();
#endif
      Values values;
      const cudaStream_t stream = new_stream();
      for (unsigned i = 0; i < 4; ++i) values.launch(kCosines, 10 * index + i, stream);
      check(cudaDeviceSynchronize());
      if (own_contexts) cuCtxDestroy(context);
    });
  }
  for (std::thread& thread : all) thread.join();
}

// They wait for each other between their launches, as MPI ranks do.
void processes() {
  std::array<int, 2> to_child{};
  std::array<int, 2> to_parent{};
  if (pipe(to_child.data()) != 0 || pipe(to_parent.data()) != 0) std::abort();
  const bool is_child = fork() == 0;
  Values values;
  for (unsigned round = 1; round <= 2; ++round) {
    values.launch(kCosines, is_child ? 10 + round : round);
    char token = 0;
    if (write((is_child ? to_parent : to_child)[1], &token, 1) != 1) std::abort();
    if (read((is_child ? to_child : to_parent)[0], &token, 1) != 1) std::abort();
  }
  check(cudaDeviceSynchronize());
  if (!is_child) wait(nullptr);
}

// The parent launches while the child lives, and again after its end. It makes its context before
// or after the child's launch.
void outlives_child(bool starts_first) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) != 0) std::abort();
  const bool is_child = fork() == 0;
  const auto meet = [end = ends.at(is_child ? 1 : 0)] {
    char token = 0;
    if (write(end, &token, 1) != 1 || read(end, &token, 1) != 1) std::abort();
  };
  if (starts_first) check(cudaFree(nullptr));
  meet();
  if (!is_child) meet();
  Values values;
  values.launch(kCosines, 1);
  check(cudaDeviceSynchronize());
  if (is_child) meet();
  meet();
  int status = 0;
  if (is_child) return;
  if (wait(&status) < 0 || status != 0) std::abort();
  values.launch(kCosines, 2);
  values.print_sum();
}

void ranges() {
  nvtxRangePushA("whole");  // before CUDA starts
  Values values;
  values.launch(kAddOne, 1);
  nvtxRangePushA("step");
  values.launch(kAddOne, 2);
  check(cudaProfilerStart());
  values.launch(kAddOne, 3);
  nvtxRangePop();
  values.launch(kAddOne, 4);
  check(cudaProfilerStop());
  nvtxRangePop();
  values.launch(kAddOne, 5);
  values.print_sum();
}

// A replay must leave each kind of memory as one run does, and print once.
void side_effects() {
  unsigned* managed = nullptr;
  unsigned* pinned = nullptr;
  check(cudaMallocManaged(reinterpret_cast<void**>(&managed), sizeof(unsigned)));
  check(cudaMallocHost(reinterpret_cast<void**>(&pinned), sizeof(unsigned)));
  for (unsigned* memory : {managed, pinned}) {
    *memory = 0;
    void* argument = static_cast<void*>(&memory);
    check(cudaLaunchKernel(kAddOne, 1, 1, &argument, 0, nullptr));
    check(cudaDeviceSynchronize());
    std::printf("added: %u\n", *memory);
  }
  Values values;
  values.launch(kAddOne, 3);
  values.launch(kGreet, 1, nullptr, 2);
  values.print_sum();
}

void stalls() {
  Values values;
  values.launch(kChase, 132, nullptr, 32);
  values.launch(kCosines, 2112);
  values.launch(kChase, 132, nullptr, 32);
  values.print_sum();
}

// For about a second.
void steady() {
  Values values;
  values.launch(kCosines, 8'000'000);
  values.print_sum();
}

void fault() {
  Values values;
  values.launch(kAddOne, 1);
  void* nothing = nullptr;
  void* argument = static_cast<void*>(&nothing);
  cudaLaunchKernel(kAddTwo, 2, kBlock, &argument, 0, nullptr);
  std::printf("error: %d\n", cudaDeviceSynchronize());
}

void many() {
  Values values;
  for (int round = 0; round < 2; ++round) {
    for (int i = 0; i < 1500; ++i) values.launch(kAddOne, 1);
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    std::fprintf(stderr, "peak KiB %d: %ld\n", round, usage.ru_maxrss);
  }
  values.print_sum();
}

void beside_another_tool() {
  void* cupti = dlopen(("libcupti.so." + std::to_string(CUDA_VERSION / 1000)).c_str(), RTLD_NOW);
  if (cupti == nullptr) skip("the loader does not find CUPTI");
  using Callback = void (*)(void*, int, unsigned, const void*);
  void* subscriber = nullptr;
  reinterpret_cast<int (*)(void**, Callback, void*)>(dlsym(cupti, "cuptiSubscribe"))(
      &subscriber, [](void*, int, unsigned, const void*) {}, nullptr);
  in_turn(2);
}

void reset() {
  in_turn(9);
  check(cudaDeviceReset());
  stalls();
}

void killed() {
  in_turn(40);
  std::fflush(stdout);
  std::raise(SIGKILL);
}

}  // namespace

int main(int argc, char** argv) {
  // These must come before any call to CUDA.
  const std::map<std::string, void (*)()> early{{"processes", processes},
                                                {"early_parent", [] { outlives_child(true); }},
                                                {"late_parent", [] { outlives_child(false); }},
                                                {"ranges", ranges},
                                                {"another_tool", beside_another_tool}};
  if (argc == 2 && early.contains(argv[1])) {
    early.at(argv[1])();
    return 0;
  }
  return run_cases(argc, argv,
                   {{"few", [] { in_turn(4); }},
                    {"in_turn", [] { in_turn(100); }},
                    {"graph", graph},
                    {"changed_graph", changed_graph},
                    {"restarts", restarts},
                    {"_exit", [] { in_turn(4), std::fflush(stdout), _exit(3); }},
                    {"terminated", [] { in_turn(4), std::fflush(stdout), std::raise(SIGTERM); }},
                    {"clearenv", [] { check(cudaFree(nullptr)), clearenv(), in_turn(4); }},
                    {"threads", [] { threads(false); }},
                    {"contexts", [] { threads(true); }},
                    {"reset", reset},
                    {"side_effects", side_effects},
                    {"stalls", stalls},
                    {"steady", steady},
                    {"fault", fault},
                    {"killed", killed},
                    {"many", many}});
}
