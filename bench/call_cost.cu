// A kernel that fills the GPU with calls of a chosen length, to show what a probe costs:
// call_cost short|long|STEPS [LAUNCHES]
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

namespace {

constexpr unsigned kBlocks = 4096;
constexpr unsigned kThreadsPerBlock = 256;
constexpr unsigned kThreads = kBlocks * kThreadsPerBlock;
constexpr unsigned kShortSteps = 32;
constexpr unsigned kLongSteps = 2048;

// Each step depends on the one before, so that the time of a call is in proportion to its steps.
__host__ __device__ __noinline__ unsigned work(unsigned value, unsigned steps) {
  for (unsigned step = 0; step < steps; ++step) value = value * value + (value >> 11) + step;
  return value;
}

// Lanes make from 32 to 63 calls, so that the masks vary as they do in real programs.
__host__ __device__ __forceinline__ unsigned run_thread(unsigned thread, unsigned steps) {
  unsigned value = thread;
  const unsigned calls = 32 + (thread * 0x9e3779b1u >> 27);
  for (unsigned call = 0; call < calls; ++call) value = work(value + thread, steps);
  return value;
}

__global__ void make_calls(unsigned* results, unsigned steps) {
  const unsigned thread = blockIdx.x * kThreadsPerBlock + threadIdx.x;
  results[thread] = run_thread(thread, steps);
}

void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "call_cost: CUDA failed: %s\n", cudaGetErrorString(status));
  std::exit(1);
}

unsigned steps_from(const char* argument) {
  if (std::strcmp(argument, "short") == 0) return kShortSteps;
  if (std::strcmp(argument, "long") == 0) return kLongSteps;
  return std::strtoul(argument, nullptr, 10);
}

float timed_launches(unsigned* results, unsigned steps, unsigned launches) {
  cudaEvent_t start;
  cudaEvent_t end;
  check(cudaEventCreate(&start));
  check(cudaEventCreate(&end));
  // The first launch of a kernel loads it, which is no part of its time.
  make_calls<<<1, kThreadsPerBlock>>>(results, steps);
  check(cudaEventRecord(start));
  for (unsigned i = 0; i < launches; ++i) make_calls<<<kBlocks, kThreadsPerBlock>>>(results, steps);
  check(cudaGetLastError());
  check(cudaEventRecord(end));
  check(cudaDeviceSynchronize());
  float milliseconds = 0;
  check(cudaEventElapsedTime(&milliseconds, start, end));
  return milliseconds;
}

}  // namespace

int main(int argc, char** argv) {
  const unsigned steps = argc == 2 || argc == 3 ? steps_from(argv[1]) : 0;
  const unsigned launches = argc == 3 ? std::strtoul(argv[2], nullptr, 10) : 1;
  if (steps == 0 || launches == 0) {
    std::fputs("usage: call_cost short|long|STEPS [LAUNCHES]\n", stderr);
    return 2;
  }
  unsigned* gpu_results = nullptr;
  check(cudaMalloc(&gpu_results, kThreads * sizeof(unsigned)));
  std::printf("kernel time: %.3f ms\n", timed_launches(gpu_results, steps, launches));

  std::vector<unsigned> results(kThreads);
  check(
      cudaMemcpy(results.data(), gpu_results, kThreads * sizeof(unsigned), cudaMemcpyDeviceToHost));
  // A sample, because the host would take minutes over all of them.
  for (unsigned thread = 0; thread < kThreads; thread += 4099) {
    if (results[thread] == run_thread(thread, steps)) continue;
    std::fprintf(stderr, "call_cost: the result of thread %u is wrong\n", thread);
    return 1;
  }
}
