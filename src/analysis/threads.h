#pragma once

#include "analysis/table.h"
#include "profile/trace.h"

// What did each thread do, and when? These tables may have billions of rows, so visiting one
// replays the profile, and leaves what else the replay found in `trace`.
namespace warpglass::analysis {

// A row each time that a thread's calling context changes.
Table timeline_table(const profile::Profile& profile, profile::Trace& trace);

// A row for each thread.
Table threads_table(const profile::Profile& profile, profile::Trace& trace);

}  // namespace warpglass::analysis
