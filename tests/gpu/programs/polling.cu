// Kernels that poll memory. One that waits gives up after ten seconds, and the output then says so.
#include <cuda.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <functional>
#include <thread>

#include "harness.h"

using namespace gpu_test;

__device__ unsigned gave_up;

__device__ unsigned long long now() {
  unsigned long long nanoseconds;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(nanoseconds));
  return nanoseconds;
}

extern "C" __global__ void await_flag(const volatile unsigned* flag) {
  const unsigned long long deadline = now() + 10'000'000'000;
  while (*flag == 0 && gave_up == 0) {
    if (now() > deadline) gave_up = 1;
  }
}

extern "C" __global__ void set_flag(unsigned* flag) { *flag = 1; }

// It waits only for its own blocks.
extern "C" __global__ void count_under_lock(unsigned* cells) {
  while (atomicCAS(cells, 0, 1) != 0) {
  }
  __threadfence();
  static_cast<volatile unsigned*>(cells)[1] += 1;
  __threadfence();
  atomicExch(cells, 0);
}

extern "C" __global__ void ncclDevKernel_StandIn(unsigned* cells) { ++cells[1]; }

__device__ __noinline__ unsigned step(unsigned value) { return value * 3 + 1; }

extern "C" __global__ void call_for_a_while(unsigned* cells, unsigned long long nanoseconds) {
  unsigned value = 0;
  for (const unsigned long long end = now() + nanoseconds; now() < end;) value = step(value);
  if (value == 2) cells[0] = value;
}

namespace {

struct Setting {
  Setting() {
    check(cudaMalloc(&cells, 2 * sizeof(unsigned)));
    check(cudaMemset(cells, 0, 2 * sizeof(unsigned)));
    for (cudaStream_t& stream : streams)
      check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    // Loading a kernel lazily would wait for the one that is running.
    cudaFuncAttributes attributes{};
    check(cudaFuncGetAttributes(&attributes, await_flag));
    check(cudaFuncGetAttributes(&attributes, set_flag));
    check(cudaDeviceSynchronize());
  }

  ~Setting() {
    unsigned values[2];
    check(cudaDeviceSynchronize());
    check(cudaMemcpyFromSymbol(values, gave_up, sizeof(unsigned)));
    check(cudaMemcpy(values + 1, cells + 1, sizeof(unsigned), cudaMemcpyDefault));
    std::printf("gave up: %u\ncount: %u\n", values[0], values[1]);
  }

  unsigned* cells = nullptr;
  std::array<cudaStream_t, 2> streams{};
};

// The first launch of each ends at once, as in a warm-up.
void pair() {
  const Setting with;
  set_flag<<<1, 1, 0, with.streams[1]>>>(with.cells);
  await_flag<<<1, 1, 0, with.streams[0]>>>(with.cells);
  for (int round = 0; round < 3; ++round) {
    check(cudaDeviceSynchronize());
    check(cudaMemset(with.cells, 0, sizeof(unsigned)));
    check(cudaDeviceSynchronize());
    await_flag<<<1, 1, 0, with.streams[0]>>>(with.cells);
    set_flag<<<1, 1, 0, with.streams[1]>>>(with.cells);
  }
  check(cudaDeviceSynchronize());
  set_flag<<<2, 1>>>(with.cells);
}

cudaGraphExec_t capture(cudaStream_t stream, const std::function<void()>& work) {
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  work();
  check(cudaStreamEndCapture(stream, &graph));
  check(cudaGraphInstantiate(&executable, graph));
  return executable;
}

// The same, where the kernel is in a graph that has ended by itself twice.
void graph_pair() {
  const Setting with;
  const cudaStream_t stream = with.streams[0];
  const auto graph = capture(stream, [&] { await_flag<<<1, 1, 0, stream>>>(with.cells); });
  set_flag<<<1, 1, 0, stream>>>(with.cells);
  for (int round = 0; round < 2; ++round) check(cudaGraphLaunch(graph, stream));
  check(cudaMemsetAsync(with.cells, 0, sizeof(unsigned), stream));
  check(cudaDeviceSynchronize());
  check(cudaGraphLaunch(graph, stream));
  set_flag<<<1, 1, 0, with.streams[1]>>>(with.cells);
}

// The program has used one stream only, until the kernel waits.
void second_stream_comes_late() {
  const Setting with;
  set_flag<<<1, 1, 0, with.streams[0]>>>(with.cells);
  for (int round = 0; round < 2; ++round) await_flag<<<1, 1, 0, with.streams[0]>>>(with.cells);
  check(cudaMemsetAsync(with.cells, 0, sizeof(unsigned), with.streams[0]));
  check(cudaDeviceSynchronize());
  await_flag<<<1, 1, 0, with.streams[0]>>>(with.cells);
  set_flag<<<1, 1, 0, with.streams[1]>>>(with.cells);
}

void lock_in_graph() {
  const Setting with;
  const cudaStream_t stream = with.streams[0];
  const auto graph = capture(stream, [&] {
    check(cudaMemsetAsync(with.cells, 0, sizeof(unsigned), stream));
    for (const unsigned blocks : {100, 200}) count_under_lock<<<blocks, 1, 0, stream>>>(with.cells);
  });
  for (int round = 0; round < 2; ++round) check(cudaGraphLaunch(graph, stream));
}

void for_the_host() {
  const Setting with;
  unsigned* flag = nullptr;
  check(cudaMallocHost(&flag, sizeof(unsigned)));
  *flag = 0;
  await_flag<<<1, 1>>>(flag);
  *static_cast<volatile unsigned*>(flag) = 1;
}

void stream_waits() {
  const Setting with;
  const auto flag = reinterpret_cast<CUdeviceptr>(with.cells);
  if (cuStreamWaitValue32(with.streams[0], flag, 1, CU_STREAM_WAIT_VALUE_EQ) != CUDA_SUCCESS) {
    skip("streams cannot wait for values");
  }
  set_flag<<<1, 1, 0, with.streams[1]>>>(with.cells);
}

// The graph's host node waits until the call that launches it has returned.
void host_node_waits() {
  const Setting with;
  std::atomic<bool> has_returned = false;
  const auto await_return = [](void* flag) {
    for (int tries = 0; tries < 10'000 && !*static_cast<std::atomic<bool>*>(flag); ++tries)
      usleep(1000);
    std::printf("returned: %d\n", static_cast<std::atomic<bool>*>(flag)->load() ? 1 : 0);
  };
  const auto executable = capture(with.streams[0], [&] {
    set_flag<<<1, 1, 0, with.streams[0]>>>(with.cells);
    check(cudaLaunchHostFunc(with.streams[0], await_return, &has_returned));
  });
  check(cudaGraphLaunch(executable, with.streams[0]));
  has_returned = true;
  check(cudaDeviceSynchronize());
}

void lock() {
  const Setting with;
  for (unsigned blocks = 1; blocks <= 3; ++blocks)
    count_under_lock<<<100 * blocks, 1>>>(with.cells);
}

// Managed memory cannot be restored while the program has another thread.
void lock_beside_thread() {
  std::thread(pause).detach();
  unsigned* cells = nullptr;
  check(cudaMallocManaged(&cells, 2 * sizeof(unsigned)));
  cells[0] = cells[1] = 0;
  for (unsigned blocks = 1; blocks <= 3; ++blocks) count_under_lock<<<100 * blocks, 1>>>(cells);
  check(cudaDeviceSynchronize());
  std::printf("count: %u\n", cells[1]);
}

void collective() {
  const Setting with;
  ncclDevKernel_StandIn<<<1, 1>>>(with.cells);
  set_flag<<<2, 1>>>(with.cells);
}

void call_without_end() {
  const Setting with;
  call_for_a_while<<<1056, 256>>>(with.cells, 3'000'000'000);
}

// It asks its parent for a Ctrl-C, and ends in order when that comes.
void interrupted() {
  const Setting with;
  std::signal(SIGINT, [](int) {});
  set_flag<<<1, 1>>>(with.cells);
  kill(getppid(), SIGINT);
  usleep(500'000);
}

}  // namespace

int main(int argc, char** argv) {
  return run_cases(argc, argv,
                   {{"pair", pair},
                    {"graph_pair", graph_pair},
                    {"second_stream_comes_late", second_stream_comes_late},
                    {"lock_in_graph", lock_in_graph},
                    {"for_the_host", for_the_host},
                    {"stream_waits", stream_waits},
                    {"host_node_waits", host_node_waits},
                    {"lock", lock},
                    {"lock_beside_thread", lock_beside_thread},
                    {"collective", collective},
                    {"call_without_end", call_without_end},
                    {"interrupted", interrupted}});
}
