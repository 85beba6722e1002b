// Counts the threads at each kind of place, by the number of its bit.
#include <warpglass/probe.cuh>
using namespace warpglass::probe;

__device__ Histogram<By::kSite, 16> threads;

WARPGLASS_PROBE(2 * kInstruction - 1, at) {
  unsigned kind = 0;
#pragma unroll
  for (unsigned bit = 0; bit < 16; ++bit) kind = at.is(1U << bit) ? bit : kind;
  const unsigned active = __popc(lanes());
  if (is_leader()) threads.add(at, kind, active);
}
