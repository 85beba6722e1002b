#pragma once

#include "analysis/calls/tree.h"

// What did each function cost a kernel, wherever it was called from?
namespace warpglass::analysis {

struct FunctionRow : CallTotals {
  const profile::SourceFunction* function = nullptr;
};

// By the warp time spent in the function itself. The kernel is one of them.
std::vector<FunctionRow> function_rows(const profile::CallTree& tree,
                                       const std::vector<TreeRow>& nodes);

}  // namespace warpglass::analysis
