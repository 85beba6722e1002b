#pragma once

#include "analysis/advice/focus.h"

// What could `explain` not measure, and why?
namespace warpglass::analysis {

// Sentences about the leading kernels that have no verdict, or about there being none to look at.
// `why_stopped` is a clause such as "it was interrupted", or empty if all runs were made.
std::vector<std::string> missing_evidence(const Report& report, const WantedKernels& is_wanted,
                                          const std::string& why_stopped);

}  // namespace warpglass::analysis
