#pragma once

#include "analysis/compare/comparison.h"

// Has the run as a whole become slower? No single kernel shows that a run has lost its graphs, or
// has fallen back to other kernels.
namespace warpglass::analysis {

// Adds the totals of the comparison's kernels, or a note on why there are none. `of_whole_run` is
// false where the user has chosen some kernels, so that the span is not theirs.
void add_totals(const Report& old_report, const Report& new_report, bool of_whole_run,
                Comparison& comparison);

}  // namespace warpglass::analysis
