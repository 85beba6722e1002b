// Kernels of examples/bottlenecks, edited in the source into memory-only and math-only versions.
// Each line is a kernel, its block size and the three times in ns. bench/limiter.py reads them.
#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "bottlenecks/arithmetic.cuh"

namespace {

enum Edit { kNone, kMemoryOnly, kMathOnly };

// In place of a load. It is the address's upper half, so that the compiler keeps all of its
// arithmetic, as --limiter does.
__device__ float stand_in(const void* address) {
  return __uint_as_float(static_cast<unsigned>(reinterpret_cast<uintptr_t>(address) >> 32));
}

template <Edit kEdit>
__device__ float get(const float* address) {
  return kEdit == kMathOnly ? stand_in(address) : *address;
}

// A store that never happens still keeps the arithmetic before it.
constexpr float kNever = -12345.678f;

template <Edit kEdit>
__device__ void put(float* address, float value) {
  if (kEdit != kMathOnly || value == kNever) *address = value;
}

// The cheapest use of a loaded value: without one, the compiler drops the load.
template <Edit kEdit>
__device__ float add(float a, float b) {
  return kEdit == kMemoryOnly ? __int_as_float(__float_as_int(a) ^ __float_as_int(b)) : a + b;
}

constexpr unsigned kBlocks = 1800;
constexpr unsigned kShare = (kElements / kBlocks / 128 + 1) * 128;

template <Edit kEdit>
__global__ void tree_sum(const float* input, float* sums) {
  extern __shared__ float tree[];
  const unsigned last = min((blockIdx.x + 1) * kShare, kElements);
  float sum = 0;
#pragma unroll 1
  for (unsigned i = blockIdx.x * kShare + threadIdx.x; i < last; i += blockDim.x) {
    sum = add<kEdit>(sum, get<kEdit>(input + i));
  }
  tree[threadIdx.x] = sum;
  __syncthreads();
  for (unsigned gap = blockDim.x / 2; gap > 0; gap /= 2) {
    if (threadIdx.x < gap)
      tree[threadIdx.x] = add<kEdit>(tree[threadIdx.x], tree[threadIdx.x + gap]);
    __syncthreads();
  }
  if (threadIdx.x == 0) put<kEdit>(sums + blockIdx.x, tree[0]);
}

template <Edit kEdit>
__global__ void stream_and_multiply(const float* input, float* output) {
  const float4* from = reinterpret_cast<const float4*>(input) + thread_number();
  float4 x;
  if (kEdit == kMathOnly) {
    x = {stand_in(&from->x), stand_in(&from->y), stand_in(&from->z), stand_in(&from->w)};
  } else {
    x = *from;
  }
#pragma unroll
  for (int step = 0; step < (kEdit == kMemoryOnly ? 0 : 76); ++step) {
    x = {decay(x.x, 1), decay(x.y, 1), decay(x.z, 1), decay(x.w, 1)};
  }
  if (kEdit != kMathOnly || x.x * x.y + x.z * x.w == kNever) {
    reinterpret_cast<float4*>(output)[thread_number()] = x;
  }
}

__constant__ int steps = 1024;

template <Edit kEdit>
__global__ void multiply_add(const float* input, float* output) {
  const float x = get<kEdit>(input + thread_number());
  put<kEdit>(output + thread_number(), kEdit == kMemoryOnly ? x : sum_of_decays<8>(x, 8, steps));
}

template <Edit kEdit>
__global__ void scale_by_columns(const float* input, float* output) {
  constexpr unsigned kHeight = 4096;
  const unsigned at = thread_number() % kHeight * (kElements / kHeight) + thread_number() / kHeight;
  const float x = get<kEdit>(input + at);
  put<kEdit>(output + at, kEdit == kMemoryOnly ? x : 2 * x);
}

__global__ void fill(float* input) { input[thread_number()] = thread_number() * 7919 % 9 - 4.0f; }

void require(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "limiter_by_hand: CUDA failed: %s\n", cudaGetErrorString(status));
  std::exit(1);
}

using Kernel = void (*)(const float*, float*);

// As the experiment times it: the median, each time after a run that warms the caches.
void print_times(const char* name, std::initializer_list<Kernel> versions, const Shape& shape,
                 float* memory) {
  cudaEvent_t events[3];
  for (cudaEvent_t& event : events) require(cudaEventCreate(&event));
  std::printf("%s %u", name, shape.block.x);
  for (const Kernel kernel : versions) {
    std::vector<float> times(15);
    for (float& milliseconds : times) {
      for (const cudaEvent_t event : {events[0], events[1]}) {
        kernel<<<shape.grid, shape.block, shape.shared_bytes>>>(memory, memory + kElements);
        require(cudaEventRecord(event));
      }
      require(cudaEventRecord(events[2]));
      require(cudaEventSynchronize(events[2]));
      float without_kernel = 0;
      require(cudaEventElapsedTime(&milliseconds, events[0], events[1]));
      require(cudaEventElapsedTime(&without_kernel, events[1], events[2]));
      milliseconds -= without_kernel;
    }
    std::sort(times.begin(), times.end());
    std::printf(" %.0f", times[times.size() / 2] * 1e6);
  }
  std::printf("\n");
}

}  // namespace

#define VERSIONS(name) \
#name, { name<kNone>, name<kMemoryOnly>, name<kMathOnly> }

int main() {
  float* memory = nullptr;
  int sms = 0;
  require(cudaMalloc(&memory, 2 * sizeof(float) * kElements));
  require(cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, 0));
  fill<<<kElements / 256, 256>>>(memory);
  for (unsigned threads = 128; threads <= 1024; threads *= 2) {
    print_times(VERSIONS(tree_sum), {kBlocks, threads, threads * 4}, memory);
  }
  print_times(VERSIONS(stream_and_multiply), {kElements / 4 / 256, 256}, memory);
  print_times(VERSIONS(multiply_add), {32U * sms, 256}, memory);
  print_times(VERSIONS(scale_by_columns), {kElements / 256, 256}, memory);
}
