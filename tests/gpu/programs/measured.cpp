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
#include <thread>
#include <vector>

#include "values.h"

using namespace gpu_test;

namespace {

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

// Three make their contexts before any launches. Then each launches once the one before has ended.
void relay() {
  std::array<int, 2> ready{};
  std::array<int, 2> go{};
  if (pipe(ready.data()) != 0 || pipe(go.data()) != 0) std::abort();
  char token = 0;
  for (int runner = 0; runner < 3; ++runner) {
    if (fork() != 0) continue;
    Values values;
    if (write(ready[1], &token, 1) != 1 || read(go[0], &token, 1) != 1) std::abort();
    values.launch(kCosines, 1);
    values.print_sum();
    return;
  }
  close(ready[1]);
  for (int runner = 0; runner < 3; ++runner) {
    if (read(ready[0], &token, 1) != 1) std::abort();
  }
  for (int runner = 0, status = 0; runner < 3; ++runner) {
    if (write(go[1], &token, 1) != 1 || wait(&status) < 0 || status != 0) std::abort();
  }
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
                                                {"relay", relay},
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
