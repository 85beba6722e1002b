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

// Whether the timeline's launches come before the traced and the measured ones, or after them.
enum class TimedLaunches : uint8_t { kFirst, kLast };

// The rows may be millions, so they are not copied.
Table launches_table(const profile::Profile& profile, const profile::Trace& trace,
                     const Configurations& configurations,
                     TimedLaunches order = TimedLaunches::kFirst);

}  // namespace warpglass::analysis
