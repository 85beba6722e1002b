#pragma once

#include <array>
#include <string>

#include "format/records.h"

namespace warpglass::format {

// The limiter experiment on one launch, or the reason why there was none.
struct LimiterRun {
  std::string symbol;   // empty if the reason is about no one kernel
  uint64_t launch = 0;  // from 1, over the process's launches that match Selection::kernel
  std::array<uint32_t, 3> grid{};
  std::array<uint32_t, 3> block{};
  std::string declined;  // if this is not empty, the rest is 0

  uint32_t registers = 0;  // these two are the same in all versions
  uint32_t blocks_per_sm = 0;
  uint32_t instructions = 0;
  uint32_t dropped_for_memory = 0;
  uint32_t dropped_for_math = 0;
  uint64_t full_ns = 0;
  uint64_t memory_only_ns = 0;
  uint64_t math_only_ns = 0;
  uint64_t common_ns = 0;  // of what both versions keep

  bool operator==(const LimiterRun&) const = default;
};

Bytes encode(const LimiterRun& run);
// Throws Error for a damaged payload.
LimiterRun decode_limiter_run(ByteView payload);

}  // namespace warpglass::format
