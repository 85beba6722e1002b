// Kernels whose work is badly shared out, or is of a costly kind. `explain` measures most of their
// gains by trials.
#include <algorithm>

#include "arithmetic.cuh"

namespace {

unsigned* copied_to_gpu(const std::vector<unsigned>& values) {
  unsigned* copy = nullptr;
  check(cudaMalloc(&copy, values.size() * sizeof(unsigned)));
  check(cudaMemcpy(copy, values.data(), values.size() * sizeof(unsigned), cudaMemcpyHostToDevice));
  return copy;
}

ON_BOTH unsigned scrambled(unsigned number) {
  const unsigned mixed = (number + 1) * 0x9E3779B1U;
  return (mixed ^ mixed >> 15) * 0x85EBCA77U >> 4;
}

}  // namespace

// Adds a bias to each channel of a batch of images.
template <int kWidth>
__device__ __forceinline__ void add_bias(const uint16_t* input, void* output, int pixels,
                                         int channels) {
  const int at = static_cast<int>(thread_number());
  const __nv_bfloat16 bias = __ushort_as_bfloat16(input[at * kWidth / pixels % channels]);
  Bf16s<kWidth> values = reinterpret_cast<const Bf16s<kWidth>*>(input)[at];
#pragma unroll
  for (__nv_bfloat16& value : values.at) value = __hadd(value, bias);
  static_cast<Bf16s<kWidth>*>(output)[at] = values;
}

__global__ void bias_one_by_one(const uint16_t* input, void* output, int pixels, int channels) {
  add_bias<1>(input, output, pixels, channels);
}

__global__ void bias_eight_at_once(const uint16_t* input, void* output, int pixels, int channels) {
  add_bias<8>(input, output, pixels, channels);
}

static void run_narrow_accesses(Bench& bench) {
  constexpr int kPixels = 3136;
  constexpr int kChannels = 192;
  const auto biased = [&](unsigned i) {
    return bench.value(i) + bench.value(i / kPixels % kChannels);
  };
  const Expected expected{2 * kElements, biased, 0, true};
  bench.run(KERNEL(bias_one_by_one), {2 * kElements / 256, 256}, expected, bench.bf16_input,
            bench.output, kPixels, kChannels);
  bench.run(KERNEL(bias_eight_at_once), {2 * kElements / 2048, 256}, expected, bench.bf16_input,
            bench.output, kPixels, kChannels);
}

constexpr unsigned kSummedRows = 8192;
constexpr unsigned kRowLength = kElements / kSummedRows;

__global__ void thread_for_each_row(const float* input, float* output) {
  float sum = 0;
  for (unsigned i = 0; i < kRowLength; ++i) sum += input[thread_number() * kRowLength + i];
  output[thread_number()] = sum;
}

__global__ void warp_for_each_row(const float* input, float* output) {
  const unsigned row = thread_number() / 32;
  float sum = 0;
  for (unsigned i = threadIdx.x % 32; i < kRowLength; i += 32) sum += input[row * kRowLength + i];
  for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_xor_sync(~0U, sum, distance);
  if (threadIdx.x % 32 == 0) output[row] = sum;
}

static void run_thread_per_row(Bench& bench) {
  const Expected sums{kSummedRows, [&](unsigned row) {
                        double sum = 0;
                        for (unsigned i = 0; i < kRowLength; ++i)
                          sum += bench.value(row * kRowLength + i);
                        return sum;
                      }};
  bench.run(KERNEL(thread_for_each_row), {kSummedRows / 256, 256}, sums, bench.input, bench.output);
  bench.run(KERNEL(warp_for_each_row), {kSummedRows / 8, 256}, sums, bench.input, bench.output);
}

constexpr unsigned kTasks = 4U << 20;
constexpr unsigned kTables = 16;
constexpr unsigned kTableLength = kElements / kTables;

__device__ __forceinline__ void look_up(const float* tables, const unsigned* keys, float* output) {
  const unsigned key = keys[thread_number()];
  float sum = 0;
#pragma unroll
  for (unsigned table = 0; table < kTables; ++table) sum += tables[table * kTableLength + key];
  output[thread_number()] = sum;
}

__global__ void look_up_unsorted(const float* tables, const unsigned* keys, float* output) {
  look_up(tables, keys, output);
}

__global__ void look_up_sorted(const float* tables, const unsigned* keys, float* output) {
  look_up(tables, keys, output);
}

static void run_look_ups(Bench& bench) {
  std::vector<unsigned> keys(kTasks);
  for (unsigned i = 0; i < kTasks; ++i) keys[i] = scrambled(i) % kTableLength;
  const Expected sums{kTasks, [&](unsigned i) {
                        double sum = 0;
                        for (unsigned table = 0; table < kTables; ++table)
                          sum += bench.value(table * kTableLength + keys[i]);
                        return sum;
                      }};
  const Shape shape{kTasks / 256, 256};
  unsigned* on_gpu = copied_to_gpu(keys);
  bench.run(KERNEL(look_up_unsorted), shape, sums, bench.input, on_gpu, bench.output);
  check(cudaFree(on_gpu));
  std::sort(keys.begin(), keys.end());
  on_gpu = copied_to_gpu(keys);
  bench.run(KERNEL(look_up_sorted), shape, sums, bench.input, on_gpu, bench.output);
  check(cudaFree(on_gpu));
}

// A square product, in which a thread has kTile rows and kTile columns of the result.
constexpr unsigned kSide = 1024;

template <unsigned kTile>
__device__ __forceinline__ void multiply(const float* __restrict__ input, float* output) {
  const unsigned row = (blockIdx.y * blockDim.y + threadIdx.y) * kTile;
  const unsigned column = blockIdx.x * blockDim.x * kTile + threadIdx.x;
  float sums[kTile][kTile] = {};
#pragma unroll 4
  for (unsigned k = 0; k < kSide; ++k) {
    for (unsigned y = 0; y < kTile; ++y) {
      for (unsigned x = 0; x < kTile; ++x)
        sums[y][x] += input[(row + y) * kSide + k] * input[(kSide + k) * kSide + column + 32 * x];
    }
  }
  for (unsigned y = 0; y < kTile; ++y) {
    for (unsigned x = 0; x < kTile; ++x) output[(row + y) * kSide + column + 32 * x] = sums[y][x];
  }
}

__global__ void product_one_result(const float* input, float* output) {
  multiply<1>(input, output);
}

__global__ void product_sixteen_results(const float* input, float* output) {
  multiply<4>(input, output);
}

static void run_reuse(Bench& bench) {
  const Expected product{kSide * kSide, [&](unsigned i) {
                           double sum = 0;
                           for (unsigned k = 0; k < kSide; ++k) {
                             sum += bench.value(i - i % kSide + k) *
                                    bench.value((kSide + k) * kSide + i % kSide);
                           }
                           return sum;
                         }};
  bench.run(KERNEL(product_one_result), {{kSide / 32, kSide / 8}, {32, 8}}, product, bench.input,
            bench.output);
  bench.run(KERNEL(product_sixteen_results), {{kSide / 128, kSide / 16}, {32, 4}}, product,
            bench.input, bench.output);
}

constexpr unsigned kBase = 10;
constexpr unsigned kDigitThreads = 1U << 20;

// The digits of 32 numbers, added up.
ON_BOTH float digit_sum(unsigned first, unsigned base, unsigned step) {
  unsigned sum = 0;
#pragma unroll 1
  for (unsigned i = 0; i < 32; ++i) {
    unsigned number = scrambled(first + i);
#pragma unroll 1
    for (unsigned digit = 0; digit < 8; ++digit, base += step) {
      sum += number % base;
      number /= base;
    }
  }
  return static_cast<float>(sum);
}

__global__ void digits_in_any_bases(float* output, unsigned base, unsigned step) {
  output[thread_number()] = digit_sum(thread_number(), base, step);
}

__global__ void digits_in_base_ten(float* output) {
  output[thread_number()] = digit_sum(thread_number(), kBase, 0);
}

static void run_integer_division(Bench& bench) {
  const Expected sums{kDigitThreads, [](unsigned i) { return digit_sum(i, kBase, 0); }};
  const Shape shape{kDigitThreads / 256, 256};
  bench.run(KERNEL(digits_in_any_bases), shape, sums, bench.output, kBase, 0U);
  bench.run(KERNEL(digits_in_base_ten), shape, sums, bench.output);
}

std::vector<Example> work_examples() {
  return {{"narrow-accesses", run_narrow_accesses},
          {"thread-per-row", run_thread_per_row},
          {"look-ups", run_look_ups},
          {"reuse", run_reuse},
          {"integer-division", run_integer_division}};
}
