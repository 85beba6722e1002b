#include "analysis/calls/lanes.h"

#include "analysis/calls/kernel_analysis.h"

namespace warpglass::analysis {
namespace {

void visit_kernel(const KernelAnalysis& kernel, const RowVisitor& visit) {
  const LaneUse& lanes = kernel.lanes;
  const bool known = lanes.shares.has_value();
  const WarpShares shares = lanes.shares.value_or(WarpShares{});
  visit({kernel.name, kernel.totals->launches, kernel.totals->duration_ns,
         kernel.totals->lane_time.warp_ns, cell_of(lanes.mean_active_lanes),
         cell_if(known, shares.active), cell_if(known, shares.finished_early),
         cell_if(known, shares.path_wait), cell_if(known, shares.never_launched),
         cell_of(lanes.sm_idle), kernel.makes_calls()});
}

}  // namespace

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

Table lanes_table(const std::vector<KernelAnalysis>& kernels) {
  return {"lanes",
          {"kernel", "launches", "duration_ns", "warp_ns", "mean_active_lanes", "active_share",
           "finished_early_share", "path_wait_share", "never_launched_share", "sm_idle_share",
           "makes_calls"},
          [&kernels](const RowVisitor& visit) {
            for (const KernelAnalysis& kernel : kernels) visit_kernel(kernel, visit);
          }};
}

}  // namespace warpglass::analysis
