#pragma once

#include "analysis/source/source_page.h"
#include "profile/replay/replays.h"
#include "rules/evaluation.h"

namespace warpglass::analysis {

// The rules, applied to a launch's metrics and to what follows from its shape, from the occupancy
// calculator, from its kernel's samples and from its replay. Either of the last two may be null.
rules::Evaluation evaluate_launch(const rules::RuleSet& rules,
                                  const profile::MeasuredLaunch& launch, const SourcePage* samples,
                                  const profile::Replays::Launch* replay);

}  // namespace warpglass::analysis
