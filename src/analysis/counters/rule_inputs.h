#pragma once

#include "analysis/source/source_page.h"
#include "rules/evaluation.h"

namespace warpglass::analysis {

// The rules, applied to a launch's metrics and to what follows from its shape, from the occupancy
// calculator and from its kernel's samples, which may be null.
rules::Evaluation evaluate_launch(const rules::RuleSet& rules,
                                  const profile::MeasuredLaunch& launch, const SourcePage* samples);

}  // namespace warpglass::analysis
