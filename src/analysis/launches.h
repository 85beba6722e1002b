#pragma once

#include "profile/calls/trace.h"

// Which launches were timed, traced or measured, and when did they run?
namespace warpglass::analysis {

// Counted from the profile's first record.
uint64_t start_in_profile(const profile::Profile& profile, const profile::LaunchExtent& launch);

}  // namespace warpglass::analysis
