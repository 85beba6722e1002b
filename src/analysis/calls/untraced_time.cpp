#include "analysis/calls/untraced_time.h"

#include <cmath>

#include "analysis/timeline/summary.h"
#include "profile/replay/replays.h"

namespace warpglass::analysis {

std::optional<uint64_t> untraced_ns(const Report& report, const KernelAnalysis& kernel) {
  if (kernel.totals->incomplete_launches != 0 || report.profile.block_sampling() != 1)
    return std::nullopt;
  const uint64_t launches = kernel.totals->launches;
  // `explain` traces a replay.
  const auto* const replay = report.profile.part<profile::Replays>().find(kernel.name);
  if (replay != nullptr && replay->has_run() && replay->times.median_ns != 0 && launches == 1)
    return replay->times.median_ns;
  const auto& summary = report.part<TimelineSummary>();
  for (const timeline::KernelTotal& timed : summary.totals.kernels) {
    if (summary.model.names[timed.name] == kernel.name && timed.times.count == launches)
      return timed.times.total_ns;
  }
  uint64_t counted_launches = 0;
  double counted_ns = 0;
  for (const Configuration& configuration : report.configurations().list) {
    if (configuration.mean.kernel != kernel.name) continue;
    counted_launches += configuration.launches;
    counted_ns += configuration.total_ns.value_or(NAN);
  }
  if (counted_launches != launches || !std::isnormal(counted_ns) || counted_ns < 0)
    return std::nullopt;
  return std::llround(counted_ns);
}

}  // namespace warpglass::analysis
