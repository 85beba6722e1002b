#pragma once

#include "analysis/table.h"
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

// Both have rows for each Configuration, under its id.
Table occupancy_table(const profile::Measurements& measurements);
// Occupancy as one of registers, block size and shared memory varies. Each curve has its first and
// last point, the launch's own, and both sides of each step.
Table occupancy_curves_table(const profile::Measurements& measurements);

}  // namespace warpglass::analysis
