#pragma once

#include "analysis/timeline/summary.h"

namespace warpglass::view {

// Whether the program loses most of a gap in each run, recorded or not, once it has started.
bool is_lost(const analysis::timeline::Gap& gap);

// The part of a timeline that is shown first: the GPUs' work with a small margin, and without the
// ends that are nearly all start-up or recording. It is the whole if there is no work.
profile::timeline::Span working_span(const analysis::TimelineSummary& summary);

}  // namespace warpglass::view
