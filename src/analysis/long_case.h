#pragma once

#include "analysis/tree.h"

// Which call keeps the other lanes waiting?
namespace warpglass::analysis {

// The node of one kernel's tree that takes much of the warps' time, and that fewer lanes enter
// than run the code around it. Null if no call stands out.
const TreeRow* find_long_case(const std::vector<TreeRow>& tree);

}  // namespace warpglass::analysis
