// A pipelined product whose stages and delays can be set, for `record --phases`:
//   pipeline [STAGES [PRODUCER_NS [CONSUMER_NS [EPILOGUE_NS]]]]
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

#include "product.cuh"

namespace pipeline {
namespace {

constexpr int kSize = 4096;
constexpr int kLaunches = 3;
constexpr unsigned kLongestDelayNs = 100'000;
constexpr int kNoGpuStatus = 77;  // "skipped", to test harnesses

void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "pipeline: CUDA failed: %s\n", cudaGetErrorString(status));
  std::exit(1);
}

unsigned number_in(const char* text, unsigned least, unsigned most) {
  char* end = nullptr;
  const unsigned long number = std::strtoul(text, &end, 10);
  if (*text != 0 && *end == 0 && number >= least && number <= most) return number;
  std::fprintf(stderr,
               "pipeline: '%s' is not a number from %u to %u.\n"
               "usage: pipeline [STAGES [PRODUCER_NS [CONSUMER_NS [EPILOGUE_NS]]]]\n",
               text, least, most);
  std::exit(2);
}

// Small whole numbers, so that the product is exact.
float value_at(int row, int column, int tile_rows) {
  return float(((row * 131U + column * 71U + tile_rows) * 2654435761U >> 29)) - 4;
}

const uint16_t* make_operand(int tile_rows) {
  std::vector<uint16_t> values(size_t{kSize} * kSize);
  for (int row = 0; row < kSize; ++row) {
    for (int column = 0; column < kSize; ++column) {
      const float value = value_at(row, column, tile_rows);
      uint32_t bits = 0;
      std::memcpy(&bits, &value, sizeof bits);
      values[place_of(row, column, tile_rows, kSize)] = bits >> 16;
    }
  }
  uint16_t* on_gpu = nullptr;
  check(cudaMalloc(&on_gpu, 2 * values.size()));
  check(cudaMemcpy(on_gpu, values.data(), 2 * values.size(), cudaMemcpyHostToDevice));
  return on_gpu;
}

// One element of each row is checked, and of each column.
int count_wrong(const float* on_gpu) {
  std::vector<float> c(size_t{kSize} * kSize);
  check(cudaMemcpy(c.data(), on_gpu, 4 * c.size(), cudaMemcpyDeviceToHost));
  int wrong = 0;
  for (int row = 0; row < kSize; ++row) {
    const int column = row * 1237 % kSize;
    float sum = 0;
    for (int k = 0; k < kSize; ++k)
      sum += value_at(row, k, kTileRows) * value_at(column, k, kTileColumns);
    wrong += c[size_t(row) * kSize + column] != sum;
  }
  return wrong;
}

int run(int argc, char** argv) {
  const auto delay_in = [&](int i) {
    return i < argc ? number_in(argv[i], 0, kLongestDelayNs) : 0;
  };
  Problem problem{nullptr,
                  nullptr,
                  nullptr,
                  kSize,
                  argc > 1 ? int(number_in(argv[1], 1, kMostStages)) : kMostStages,
                  delay_in(2),
                  delay_in(3),
                  delay_in(4)};
  const int bytes = problem.stages * kStageBytes;
  const cudaError_t status =
      cudaFuncSetAttribute(product, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes);
  if (status != cudaSuccess) {
    std::fprintf(stderr, "pipeline: there is no usable Hopper GPU here (%s).\n",
                 cudaGetErrorString(status));
    return kNoGpuStatus;
  }
  problem.a = make_operand(kTileRows);
  problem.b = make_operand(kTileColumns);
  check(cudaMalloc(&problem.c, sizeof(float) * kSize * kSize));
  int sms = 0;
  check(cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, 0));

  cudaEvent_t start, end;
  check(cudaEventCreate(&start));
  check(cudaEventCreate(&end));
  for (int launch = 0; launch < kLaunches; ++launch) {
    check(cudaEventRecord(start));
    product<<<sms, kThreads, bytes>>>(problem);
    check(cudaGetLastError());
    check(cudaEventRecord(end));
  }
  const int wrong = count_wrong(problem.c);
  float ms = 0;
  check(cudaEventElapsedTime(&ms, start, end));
  std::printf("wrong elements: %d\n", wrong);
  std::fprintf(stderr, "last launch: %.3f ms\n", ms);
  return wrong == 0 ? 0 : 1;
}

}  // namespace
}  // namespace pipeline

int main(int argc, char** argv) { return pipeline::run(argc, argv); }
