// Records what a probe makes of puzzles.h, and of the lanes' questions to each other.
#include <warpglass/probe.cuh>

#include "puzzles.h"
using namespace warpglass::probe;

__device__ Records<1> arithmetic{"value"}, by_constants{"value"}, by_variables{"value"};
__device__ Records<1> loops{"value"}, cases{"value"}, nested{"value"};
__device__ Records<4> bits{"count, leading, lowest, bytes"};
__device__ Records<4> together{"lanes, sharing, even, last"};
__device__ Maximum<By::kBlock> last_thread;
__device__ Counter<By::kWarp> threads;

__device__ unsigned long long seed() { return puzzles::scrambled(block() * 1024 + thread() + 1); }

WARPGLASS_PROBE(kKernelEntry, at) { arithmetic.add(at, puzzles::arithmetic(seed())); }
WARPGLASS_PROBE(kKernelEntry, at) { by_constants.add(at, puzzles::by_constants(seed())); }
WARPGLASS_PROBE(kKernelEntry, at) { by_variables.add(at, puzzles::by_variables(seed())); }
WARPGLASS_PROBE(kGlobalStore, at) { loops.add(at, puzzles::loops(seed())); }
WARPGLASS_PROBE(kGlobalStore, at) { cases.add(at, puzzles::cases(seed())); }

WARPGLASS_PROBE(kGlobalStore, at) { nested.add(at, puzzles::nested(seed())); }

WARPGLASS_PROBE(kKernelExit, at) {
  const unsigned long long value = seed() >> lane() << thread() / 8;
  bits.add(at, __popcll(value), __clzll(value), __ffsll(value),
           __byte_perm(value, value >> 32, 0x3250));
}

WARPGLASS_PROBE(kKernelExit, at) {
  last_thread.add(at, thread());
  threads.add(at);
  if (lane() % 3 != 0) return;
  together.add(at, lanes(), lanes_sharing(lane() / 8), lanes_where(lane() % 2 == 0),
               from_lane(thread(), 30));
}
