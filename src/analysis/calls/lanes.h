#pragma once

#include "analysis/numbers.h"
#include "profile/calls/trace.h"

// How well did a kernel use the GPU's lanes, and what were the rest doing?
namespace warpglass::analysis {

// With LaneUse::sm_idle, these add up to 1.
struct WarpShares {
  double active = 0;
  double finished_early = 0;
  double path_wait = 0;
  double never_launched = 0;
};

struct LaneUse {
  std::optional<WarpShares> shares;  // unknown where the probes took all of the time
  std::optional<double> sm_idle;     // unknown unless some launch had every block traced
  std::optional<double> mean_active_lanes;
};

LaneUse lane_use(const profile::TracedKernel& kernel);

}  // namespace warpglass::analysis
