#include "analysis/calls/lanes.h"

namespace warpglass::analysis {

LaneUse lane_use(const profile::TracedKernel& kernel) {
  const profile::LaneTime& time = kernel.lane_time;
  LaneUse use{.mean_active_lanes = ratio(time.active_ns, time.warp_ns)};
  if (kernel.scheduled_ns != 0) {
    use.sm_idle = kernel.mean_idle_ns / static_cast<double>(kernel.scheduled_ns);
  }
  if (time.warp_ns == 0) return use;
  const auto share = [&](uint64_t lane_ns) {
    return (1 - use.sm_idle.value_or(0)) * *ratio(lane_ns, time.warp_ns) / profile::kWarpSize;
  };
  use.shares = {share(time.active_ns), share(time.finished_ns), share(time.path_wait_ns),
                share(time.never_launched_ns)};
  return use;
}

}  // namespace warpglass::analysis
