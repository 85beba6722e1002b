// Counts the warps at the places of a pipeline.
#include <warpglass/probe.cuh>
using namespace warpglass::probe;

__device__ Histogram<By::kSite, 4> warps;

WARPGLASS_PROBE(kWait | kAfterWait | kAsyncCopy | kProduct, at) {
  const unsigned kind = at.is(kWait) ? 0 : at.is(kAfterWait) ? 1 : at.is(kAsyncCopy) ? 2 : 3;
  if (is_leader()) warps.add(at, kind, 1);
}
