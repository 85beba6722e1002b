#pragma once

#include "analysis/calls/timeline_cut.h"
#include "analysis/table.h"
#include "profile/calls/trace.h"

// What did each thread do, and when? These tables may have billions of rows, so visiting one
// replays the profile, and leaves what else the replay found in `trace`.
namespace warpglass::analysis {

// A row each time that a thread's calling context changes.
Table timeline_table(const profile::Profile& profile, profile::Trace& trace);

// The same for a part of the profile. `tree` is that of an earlier replay.
Table timeline_table(const profile::CallTree& tree, const TimelineCut& cut);

// A row for each thread in the ranges, with the totals of its whole life.
Table threads_table(const profile::Profile& profile, profile::Trace& trace,
                    const Ranges& ranges = {});

}  // namespace warpglass::analysis
