#pragma once

#include "analysis/kernel_summary.h"

namespace warpglass::analysis {

// Of the kernels that only one profile has: which old one has probably become which new one? Both
// are the program's own and run equally often, they share half of their names' words or of their
// callees, and no other is as like either of them. Gives their places in the two lists.
std::vector<std::pair<size_t, size_t>> find_renamed(const std::vector<KernelSummary>& gone,
                                                    const std::vector<KernelSummary>& fresh);

}  // namespace warpglass::analysis
