// Launches the kernels of kernels.cu in every way that the collector must follow.
#include <barrier>
#include <cstdlib>
#include <deque>
#include <thread>
#include <vector>

#include "driver_api.h"

using namespace gpu_test;

namespace {

void odd_shapes() {
  run(kDirect, dim3(3, 4, 5), dim3(5, 3, 3));
  run(kDirect, dim3(1, 1, 7), dim3(2, 8, 8));
  run(kDirect, dim3(1, 300, 1), 33);
  run(kDirect, 1, 1, 2);
  run(kDirect, 70'000, 2);  // more blocks than 16 bits can number
}

// Each launch has its own size, so that its counts identify it.
void alternating() {
  for (unsigned i = 0; i < 8; ++i) run(i % 2 == 0 ? kDirect : kRepeated, i + 1, 64, i + 1);
}

void sampled(unsigned block_stride) {
  for (const dim3 grid : {dim3(50), dim3(5, 3, 2)}) {
    Launch launch(kDirect, grid, 80);
    launch.start();
    launch.verify({.block_stride = block_stride});
  }
}

cudaStream_t new_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return stream;
}

// Small grids of long threads, so that launches overlap, three of them of one kernel.
void concurrent_streams() {
  constexpr unsigned kRounds = 5;
  std::deque<Launch> launches;
  std::vector<cudaStream_t> streams;
  for (unsigned i = 0; i < 4; ++i) {
    launches.emplace_back(i == 3 ? kDirect : kRepeated, 4 + i, 64, 1000 + 100 * i);
    streams.push_back(new_stream());
  }
  for (unsigned round = 0; round < kRounds; ++round) {
    for (size_t i = 0; i < streams.size(); ++i) launches[i].start(streams[i]);
  }
  for (const Launch& launch : launches) launch.verify({.launches = kRounds});
}

void replayed_graph() {
  constexpr unsigned kReplays = 1000;
  Launch first(kDirect, 2, 64);
  Launch second(kRepeated, 3, 32, 4);
  cudaStream_t stream = new_stream();
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  first.start(stream);
  second.start(stream);
  cudaGraph_t graph = nullptr;
  check(cudaStreamEndCapture(stream, &graph));
  cudaGraphExec_t executable = nullptr;
  check(cudaGraphInstantiateWithFlags(&executable, graph, 0));
  for (unsigned i = 0; i < kReplays; ++i) check(cudaGraphLaunch(executable, stream));
  first.verify({.launches = kReplays});
  second.verify({.launches = kReplays});
}

// Two instances of a graph with two branches of one kernel, all running at once.
void parallel_graphs() {
  constexpr unsigned kReplays = 50;
  Launch left(kRepeated, 3, 64, 200);
  Launch right(kRepeated, 5, 64, 300);
  const std::array streams{new_stream(), new_stream()};
  cudaEvent_t event = nullptr;
  check(cudaEventCreate(&event));
  const auto make_follow = [event](cudaStream_t later, cudaStream_t earlier) {
    check(cudaEventRecord(event, earlier));
    check(cudaStreamWaitEvent(later, event));
  };
  check(cudaStreamBeginCapture(streams[0], cudaStreamCaptureModeGlobal));
  make_follow(streams[1], streams[0]);
  left.start(streams[0]);
  right.start(streams[1]);
  make_follow(streams[0], streams[1]);
  cudaGraph_t graph = nullptr;
  check(cudaStreamEndCapture(streams[0], &graph));
  std::array<cudaGraphExec_t, 2> instances{};
  for (auto& instance : instances) check(cudaGraphInstantiateWithFlags(&instance, graph, 0));
  for (unsigned i = 0; i < 2 * kReplays; ++i) {
    check(cudaGraphLaunch(instances[i % 2], streams[i % 2]));
  }
  left.verify({.launches = 2 * kReplays});
  right.verify({.launches = 2 * kReplays});
}

// The launch is never freed, since that would wait for it.
void exit_without_waiting() {
  static auto* const launch = new Launch(kRepeated, 2, 32, 20'000);
  for (unsigned i = 0; i < 5; ++i) launch->start();
}

CUcontext new_context() {
  CUdevice device = 0;
  check(cuDeviceGet(&device, 0));
  CUcontext context = nullptr;
#if CUDA_VERSION >= 13000
  check(cuCtxCreate(&context, nullptr, 0, device));
#else
  check(cuCtxCreate(&context, 0, device));
#endif
  return context;
}

void threads_with_own_contexts() {
  constexpr unsigned kThreads = 4;
  constexpr unsigned kRounds = 5;
  check(cuInit(0));
  std::barrier together(kThreads);
  const auto work = [&together](unsigned index) {
    CUcontext context = new_context();
    {
      Launch launch(kRepeated, 4 + index, 96, 50 + index);
      together.arrive_and_wait();
      for (unsigned round = 0; round < kRounds; ++round) launch.start();
      for (unsigned turn = 0; turn < kThreads; ++turn) {
        if (turn == index) launch.verify({.launches = kRounds});
        together.arrive_and_wait();
      }
    }
    check(cuCtxDestroy(context));
  };
  std::vector<std::jthread> threads;
  threads.reserve(kThreads);
  for (unsigned index = 0; index < kThreads; ++index) threads.emplace_back(work, index);
}

void device_reset() {
  run(kDirect, 5, 64, 1);
  check(cudaDeviceReset());
  run(kDirect, 7, 64, 2);
  run(kRepeated, 3, 64, 5);
}

// Each block makes 128,000 records, while the host is inside the given call.
void flood_during(const std::function<void(const Launch&)>& blocking_call) {
  Launch flood(kRepeated, 12, 1024, 2000);
  flood.start();
  blocking_call(flood);
  flood.verify();
}

void flood_and_synchronize() {
  flood_during([](const Launch&) { check(cudaDeviceSynchronize()); });
}

void flood_and_copy() {
  flood_during([](const Launch& flood) {
    std::vector<unsigned> pageable(1024);
    check(cudaMemcpy(pageable.data(), flood.results(), sizeof(unsigned) * pageable.size(),
                     cudaMemcpyDeviceToHost));
  });
}

void flood_and_free() {
  void* memory = nullptr;
  check(cudaMalloc(&memory, 16 << 20));
  flood_during([memory](const Launch&) { check(cudaFree(memory)); });
}

void flood_and_first_launch() {
  Launch other(kRecursive, 4, 64);
  flood_during([&other](const Launch&) { other.start(); });
  other.verify();
}

// When it is recorded, it asks for more than the trace buffers have left free.
void nearly_all_memory() {
  run(kRecursive, 4, 64);
  size_t free = 0;
  size_t total = 0;
  check(cudaMemGetInfo(&free, &total));
  const bool is_recorded = std::getenv("CUDA_INJECTION64_PATH") != nullptr;
  void* memory = nullptr;
  check(cudaMalloc(&memory, is_recorded ? free + (size_t{512} << 20) : free / 2));
  run(kRecursive, 300, 64);
}

}  // namespace

int main(int argc, char** argv) {
  return run_cases(argc, argv,
                   {{"odd_shapes", odd_shapes},
                    {"alternating", alternating},
                    {"every_third_block", [] { sampled(3); }},
                    {"every_fourth_block", [] { sampled(4); }},
                    {"streams", concurrent_streams},
                    {"graph", replayed_graph},
                    {"parallel_graphs", parallel_graphs},
                    {"no_wait", exit_without_waiting},
                    {"contexts", threads_with_own_contexts},
                    {"reset", device_reset},
                    {"nearly_all_memory", nearly_all_memory},
                    {"flood_and_synchronize", flood_and_synchronize},
                    {"flood_and_copy", flood_and_copy},
                    {"flood_and_free", flood_and_free},
                    {"flood_and_first_launch", flood_and_first_launch}});
}
