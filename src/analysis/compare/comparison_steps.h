#pragma once

#include "analysis/compare/comparison.h"

namespace warpglass::analysis {

// Where both profiles have Python's stacks, adds their operators, and the time of a step. The
// totals must have been added; those of runs with different numbers of steps are taken out.
void add_steps_and_operators(const Report& old_report, const Report& new_report,
                             Comparison& comparison);

}  // namespace warpglass::analysis
