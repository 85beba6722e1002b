#pragma once

#include "analysis/counters/configurations.h"
#include "analysis/table.h"
#include "profile/calls/trace.h"

// Which launches were traced or measured, and when did they run?
namespace warpglass::analysis {

// Counted from the profile's first record.
uint64_t start_in_profile(const profile::Profile& profile, const profile::TracedLaunch& launch);

// A metric as a count; unknown if it cannot be one.
std::optional<uint64_t> whole(std::optional<double> value);

// Its rows are the timeline's launches, then the traced and then the measured ones. They may be
// millions, so they are not copied.
Table launches_table(const profile::Profile& profile, const profile::Trace& trace,
                     const Configurations& configurations);

}  // namespace warpglass::analysis
