#pragma once

#include "profile/calls/trace.h"

// Which blocks had to wait for room on an SM, and until when?
namespace warpglass::analysis {

// A launch's waves, with their times counted from its start.
std::vector<profile::Wave> waves_from_start(const profile::ScheduledLaunch& launch);

}  // namespace warpglass::analysis
