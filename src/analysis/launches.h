#pragma once

#include "analysis/table.h"
#include "profile/trace.h"

// Which launches were traced, and when did they run?
namespace warpglass::analysis {

// Counted from the profile's first record.
uint64_t start_in_profile(const profile::Profile& profile, const profile::TracedLaunch& launch);

// Its rows are Trace::launches, which may be millions, so they are not copied.
Table launches_table(const profile::Profile& profile, const profile::Trace& trace);

}  // namespace warpglass::analysis
