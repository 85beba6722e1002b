#pragma once

#include <string>

#include "base/bytes.h"

// The limiter experiment's rewriter. See docs/reference/limiter.md.
namespace warpglass::instrument::limiter {

struct Version {
  Bytes cubin;  // the whole module, in which only the kernel's instructions differ
  uint32_t dropped_instructions = 0;
};

struct Versions {
  uint32_t instructions = 0;
  Version memory_only;
  Version math_only;
  Version common;  // what both keep
};

// Runs nvdisasm. Throws Error with the reason, which speaks of the kernel as "it", where the
// versions would not be safe to run or would not time the same work.
Versions make_versions(ByteView bytes, const std::string& symbol);

}  // namespace warpglass::instrument::limiter
