// Kernels for the limiter experiment: of known limits, with results that a second run would spoil,
// and of each kind that it must decline.
#include <cstdio>
#include <map>

#include "kernels.h"

#define KERNEL extern "C" __global__ void

__device__ unsigned launch_counter;
__constant__ Target target;

__device__ __forceinline__ unsigned number() { return blockIdx.x * blockDim.x + threadIdx.x; }

__device__ __forceinline__ float chain(float x, unsigned steps) {
#pragma unroll 16
  for (unsigned step = 0; step < steps; ++step) x = fmaf(x, 0.999f, 0.5f);
  return x;
}

KERNEL increment(unsigned* words, unsigned) { ++words[number()]; }

KERNEL compute(unsigned* words, unsigned steps) {
  words[number()] += chain(static_cast<float>(words[number()]), steps) >= 0 ? 1 : 0;
}

// With one warp on each SM, nothing runs while it waits for a load.
KERNEL take_turns(unsigned* words, unsigned rounds) {
  float sum = 0;
#pragma unroll 1
  for (unsigned round = 0; round < rounds; ++round) {
    sum = chain(sum + __ldcg(words + (round + 1) * 8192 + number()), 64);
  }
  words[number()] += sum >= 0 ? 1 : 0;
}

KERNEL exchange_in_block(unsigned* words, unsigned rounds) {
  extern __shared__ unsigned tile[];
  unsigned own = words[number()];
  for (unsigned round = 0; round < 2 * rounds; ++round) {
    tile[threadIdx.x] = own;
    __syncthreads();
    own = tile[blockDim.x - 1 - threadIdx.x];
    __syncthreads();
  }
  words[number()] = own + 1;
}

KERNEL count_launch(unsigned* words, unsigned) {
  atomicAdd(words + number(), 1);
  if (number() == 0) ++launch_counter;
}

KERNEL through_constant(unsigned*, unsigned) {
  if (number() < target.count) ++target.words[number()];
}

KERNEL biased(unsigned* words, unsigned bias) { ++words[bias + number()]; }

// The compiler guards these short arms instead of branching, and they steer nothing.
KERNEL clamp_data(unsigned* words, unsigned limit) {
  const unsigned word = words[number()];
  words[number()] = word > limit ? word * word : word + 1;
}

// It calls a routine of the compiler's, on numbers that were not loaded.
KERNEL divide_index(unsigned* words, unsigned divisor) {
  const unsigned long long wide = (static_cast<unsigned long long>(number()) << 32) * divisor;
  ++words[wide / (static_cast<unsigned long long>(divisor) << 32 | (number() >> 31))];
}

KERNEL gather(unsigned* words, unsigned count) {
  words[number()] += words[count + words[number()] % 2] + 1;
}

KERNEL loop_on_data(unsigned* words, unsigned) {
  words[number()] += chain(0, words[number()] % 64) >= 0 ? 1 : 0;
}

KERNEL wait_on_clock(unsigned* words, unsigned cycles) {
  const long long start = clock64();
  while (clock64() - start < cycles) {
  }
  ++words[number()];
}

KERNEL print(unsigned* words, unsigned) {
  if (number() == 0) printf("printed once\n");
  ++words[number()];
}

#define NAMED(kernel) \
  { #kernel, reinterpret_cast < const void*>(kernel) }

const void* kernel_named(const std::string& name) {
  static const std::map<std::string, const void*> kernels{
      NAMED(increment),    NAMED(compute),          NAMED(take_turns),   NAMED(exchange_in_block),
      NAMED(count_launch), NAMED(through_constant), NAMED(biased),       NAMED(clamp_data),
      NAMED(divide_index), NAMED(gather),           NAMED(loop_on_data), NAMED(wait_on_clock),
      NAMED(print)};
  return kernels.at(name);
}

const void* launch_counter_symbol() { return &launch_counter; }
const void* target_symbol() { return &target; }
