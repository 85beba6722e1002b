// Each kernel adds 1 to its words, so a run that the experiment fails to undo shows in them.
#include <cuda_runtime.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <thread>
#include <vector>

#include "kernels.h"

namespace {

constexpr int kNoGpuStatus = 77;
constexpr unsigned kWords = 1U << 25;
constexpr size_t kBytes = kWords * sizeof(unsigned);

void require(bool holds, const std::string& what) {
  if (holds) return;
  std::printf("wrong: %s\n", what.c_str());
  std::exit(1);
}

void check(cudaError_t status) { require(status == cudaSuccess, cudaGetErrorString(status)); }

struct Call {
  std::string kernel;
  unsigned blocks;
  unsigned argument = 0;
  unsigned threads = 256;
  unsigned shared_bytes = 0;
};

void launch(const Call& call, unsigned* words, cudaStream_t stream = nullptr) {
  unsigned argument = call.argument;
  void* arguments[] = {&words, &argument};
  const void* kernel = kernel_named(call.kernel);
  check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             static_cast<int>(call.shared_bytes)));
  check(cudaLaunchKernel(kernel, call.blocks, call.threads, arguments, call.shared_bytes, stream));
}

void expect(const Call& call, const unsigned* words, unsigned value) {
  std::vector<unsigned> found(size_t{call.blocks} * call.threads);
  check(cudaDeviceSynchronize());
  check(cudaMemcpy(found.data(), words, found.size() * sizeof(unsigned), cudaMemcpyDefault));
  require(std::ranges::all_of(found, [&](unsigned word) { return word == value; }), call.kernel);
}

void run(const Call& call, unsigned* words, unsigned bias = 0) {
  check(cudaMemset(words, 0, size_t{call.blocks} * call.threads * sizeof(unsigned)));
  launch(call, words - bias);
  expect(call, words, 1);
}

void run_in_other_memory() {
  constexpr size_t kFew = 1U << 16;
  unsigned* words = nullptr;
  check(cudaMallocAsync(&words, kFew, nullptr));
  run({"increment", 2}, words);
  check(cudaFreeAsync(words, nullptr));
  check(cudaMallocManaged(&words, kFew));
  run({"increment", 3}, words);
  check(cudaMallocHost(&words, kFew));
  run({"increment", 4}, words);
  check(cudaGetSymbolAddress(reinterpret_cast<void**>(&words), launch_counter_symbol()));
  run({"increment", 1, 0, 1}, words);
}

// The pointer lies in one allocation, and the words that the kernel writes in the other.
void run_biased(unsigned* words, unsigned* more) {
  const auto [lower, upper] = std::minmax(words, more);
  const auto distance = static_cast<unsigned>(upper - lower);
  run({"biased", 8, distance}, upper, distance);
}

void run_in_graph(unsigned* words) {
  const Call call{"increment", 5};
  cudaStream_t stream = nullptr;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t ready = nullptr;
  check(cudaMemset(words, 0, kBytes));
  check(cudaStreamCreate(&stream));
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  launch(call, words, stream);
  check(cudaStreamEndCapture(stream, &graph));
  check(cudaGraphInstantiateWithFlags(&ready, graph, 0));
  check(cudaGraphLaunch(ready, stream));
  expect(call, words, 1);
}

// Its launches and copies go on during the other thread's experiments, and none may be undone.
void count_until(const std::atomic<bool>& done, unsigned* words) {
  const Call call{"increment", 6};
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  check(cudaMemsetAsync(words, 0, kBytes, stream));
  unsigned launches = 0;
  do {
    unsigned seen = 0;
    launch(call, words, stream);
    check(cudaMemcpyAsync(&seen, words, sizeof(seen), cudaMemcpyDeviceToHost, stream));
    check(cudaStreamSynchronize(stream));
    require(seen == ++launches, "the other thread's count");
  } while (!done);
  expect(call, words, launches);
}

}  // namespace

int main() {
  int sms = 0;
  if (cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, 0) != 0) return kNoGpuStatus;
  unsigned* words = nullptr;
  unsigned* more = nullptr;
  check(cudaMalloc(&words, kBytes));
  check(cudaMalloc(&more, kBytes));
  check(cudaMemset(words, 0, kBytes));

  const auto wave = static_cast<unsigned>(sms) * 8;
  for (const Call& call : std::vector<Call>{{"increment", kWords / 1024, 0, 1024},
                                            {"increment", kWords / 1024, 0, 1024},
                                            {"compute", wave, 8192},
                                            {"take_turns", wave / 8, 500, 32},
                                            {"exchange_in_block", wave, 200, 256, 60'000},
                                            {"count_launch", 8},
                                            {"gather", 8, kWords - 2},
                                            {"loop_on_data", 8},
                                            {"wait_on_clock", 8, 1000},
                                            {"print", 8}}) {
    run(call, words);
    check(cudaMemset(words, 0, kBytes));
  }
  unsigned launches = 0;
  check(cudaMemcpyFromSymbol(&launches, launch_counter_symbol(), sizeof(launches)));
  require(launches == 1, "a __device__ variable");
  const Target target{words, 8 * 256};
  check(cudaMemcpyToSymbol(target_symbol(), &target, sizeof(target)));
  run({"through_constant", 8}, words);
  run_biased(words, more);
  run_in_other_memory();
  run_in_graph(words);

  std::atomic<bool> done = false;
  std::thread other(count_until, std::cref(done), more);
  run({"clamp_data", wave, 10}, words);
  run({"divide_index", wave, 3}, words);
  done = true;
  other.join();
  std::puts("All results are right.");
}
