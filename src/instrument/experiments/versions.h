#pragma once

#include <set>
#include <string>
#include <vector>

#include "base/bytes.h"

// The limiter experiment's rewriter. See docs/reference/limiter.md.
namespace warpglass::instrument::limiter {

constexpr uint32_t kMostInstructions = 20'000;

struct Version {
  Bytes cubin;  // the whole module, in which only the kernel's instructions differ
  uint32_t dropped_instructions = 0;
};

struct Versions {
  uint32_t instructions = 0;
  Version memory_only;
  Version math_only;
  Version common;  // what both keep

  bool writes_memory = false;
  // Where in its arguments the 8-byte words lie from which it makes the addresses that it writes.
  std::set<uint32_t> written_through;
  // Its module's __constant__ variables, if it reads any. The versions need their values.
  std::vector<std::string> constants;
  bool writes_through_constants = false;
};

// Runs nvdisasm. Throws Error with the reason, which speaks of the kernel as "it", where the
// versions would not be safe to run or would not time the same work.
Versions make_versions(ByteView bytes, const std::string& symbol);

}  // namespace warpglass::instrument::limiter
