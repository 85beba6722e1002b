#pragma once

#include "analysis/calls/timeline_cut.h"
#include "analysis/report.h"
#include "analysis/table.h"

// What did each thread do, and when? These tables may have billions of rows, so each visit replays
// the profile.
namespace warpglass::analysis {

// Without a cut, it has all threads.
Table timeline_table(const Report& report, const TimelineCut* cut = nullptr);
Table threads_table(const Report& report, const Ranges& ranges = {});

}  // namespace warpglass::analysis
