#pragma once

#include "binary/occupancy.h"
#include "profile/counters/measurements.h"

// The theoretical occupancy of measured launches, and what would change it.
namespace warpglass::analysis {

struct LaunchOccupancy {
  binary::SmCapacity sm;
  binary::BlockNeeds needs;
  binary::Occupancy occupancy;
};

// Nothing if the architecture, the block size or the registers are not known. Limits that the
// launch states (launch__occupancy_limit_*) and its shared-memory carve-out take precedence.
std::optional<LaunchOccupancy> launch_occupancy(const profile::MeasuredLaunch& launch);

}  // namespace warpglass::analysis
