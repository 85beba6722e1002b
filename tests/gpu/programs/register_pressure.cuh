#pragma once

#include "callees.cuh"

// Keeps kValues values alive across calls, so that a probe finds no free register.
template <int kValues>
INLINED unsigned hold_across_calls(unsigned seed, unsigned rounds) {
  unsigned values[kValues];
#pragma unroll
  for (int i = 0; i < kValues; ++i) values[i] = seed * (2 * i + 1) + i;
#pragma unroll 1
  for (unsigned round = 0; round < rounds; ++round) {
    seed = mix(seed);
#pragma unroll
    for (int i = 0; i < kValues; ++i) seed = values[i] = values[i] * 5 + seed;
  }
#pragma unroll
  for (int i = 0; i < kValues; ++i) seed = seed * 31 + values[i];
  return seed;
}
