#pragma once

#include "analysis/calls/tree.h"

namespace warpglass::analysis {

struct LongCase {
  const TreeRow* node = nullptr;  // null if there is none
};

// The call that keeps the most lanes waiting: a heavy one that few of the lanes at hand make.
LongCase find_long_case(const std::vector<TreeRow>& tree);

}  // namespace warpglass::analysis
