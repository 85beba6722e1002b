#include "bench.h"

#include <algorithm>
#include <bit>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <random>
#include <thread>

namespace {

constexpr size_t kPatternLength = 1'000'003;  // a prime, so that no two rows of a matrix are alike
constexpr unsigned kCheckedResults = 300;

template <typename T>
T* repeated_on_gpu(const std::vector<T>& pattern, size_t count) {
  T* copy = nullptr;
  check(cudaMalloc(&copy, count * sizeof(T)));
  check(cudaMemcpy(copy, pattern.data(), pattern.size() * sizeof(T), cudaMemcpyHostToDevice));
  for (size_t filled = pattern.size(); filled < count; filled *= 2) {
    const size_t bytes = std::min(filled, count - filled) * sizeof(T);
    check(cudaMemcpy(copy + filled, copy, bytes, cudaMemcpyDeviceToDevice));
  }
  return copy;
}

void CUDART_CB hold_up_stream(void* /*unused*/) {
  std::this_thread::sleep_for(std::chrono::microseconds(150));
}

}  // namespace

void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "bottlenecks: CUDA failed: %s\n", cudaGetErrorString(status));
  std::exit(1);
}

Bench::Bench(unsigned repeats, bool is_queued)
    : repeats_(repeats), is_queued_(is_queued), pattern_(kPatternLength) {
  std::minstd_rand random(1);
  std::vector<uint16_t> bf16_pattern;
  for (float& number : pattern_) {
    number = static_cast<float>(random() % 9) - 4;
    bf16_pattern.push_back(std::bit_cast<uint32_t>(number) >> 16);
  }
  input = repeated_on_gpu(pattern_, kElements);
  bf16_input = repeated_on_gpu(bf16_pattern, size_t{2} * kElements);
  check(cudaMalloc(&output, kElements * sizeof(float)));
  const auto attribute = [](cudaDeviceAttr which) {
    int value = 0;
    check(cudaDeviceGetAttribute(&value, which, 0));
    return value;
  };
  sms = attribute(cudaDevAttrMultiProcessorCount);
  architecture = 10 * attribute(cudaDevAttrComputeCapabilityMajor) +
                 attribute(cudaDevAttrComputeCapabilityMinor);
}

float Bench::best_milliseconds(const void* kernel, const Shape& shape, void** arguments) {
  cudaEvent_t start = nullptr;
  cudaEvent_t end = nullptr;
  check(cudaEventCreate(&start));
  check(cudaEventCreate(&end));
  float best = INFINITY;
  for (unsigned i = 0; i < repeats_; ++i) {
    if (is_queued_) check(cudaLaunchHostFunc(nullptr, hold_up_stream, nullptr));
    check(cudaEventRecord(start));
    for (launch_number_ = 0; launch_number_ < shape.launches; ++launch_number_) {
      check(cudaLaunchKernel(kernel, shape.grid, shape.block, arguments, shape.shared_bytes));
    }
    check(cudaEventRecord(end));
    check(cudaEventSynchronize(end));
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, start, end));
    best = std::min(best, milliseconds);
  }
  check(cudaEventDestroy(start));
  check(cudaEventDestroy(end));
  return best;
}

void Bench::launch(const char* name, const void* kernel, const Shape& shape,
                   const Expected& expected, void** arguments) {
  // This also loads the kernel, which would otherwise count as its time.
  check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             static_cast<int>(shape.shared_bytes)));
  const size_t size = expected.is_bf16 ? 2 : 4;
  const unsigned step = (expected.count / kCheckedResults) | 1;  // odd, to visit every lane
  const unsigned checked = (expected.count - 1) / step + 1;
  // NaNs, so that no kernel passes on what its twin wrote.
  check(cudaMemset2D(output, step * size, 0xFF, size, checked));
  const float milliseconds = best_milliseconds(kernel, shape, arguments);

  std::vector<uint32_t> results(checked);
  check(
      cudaMemcpy2D(results.data(), 4, output, step * size, size, checked, cudaMemcpyDeviceToHost));
  unsigned wrong = 0;
  uint32_t checksum = 0;  // tells whether two runs agree in every bit of these results
  for (unsigned i = 0; i < checked; ++i) {
    checksum = checksum * 31 + results[i];
    const double got = std::bit_cast<float>(results[i] << (expected.is_bf16 ? 16 : 0));
    const double want = expected.value(i * step);
    if (!(std::abs(got - want) <= expected.tolerance * std::max(1.0, std::abs(want)))) ++wrong;
  }
  std::printf("%-18s %-28s %7u %10.2f  %08x  %s\n", example, name, shape.block.x * shape.block.y,
              1000 * milliseconds, checksum, wrong == 0 ? "right" : "WRONG");
  all_right = all_right && wrong == 0;
}
