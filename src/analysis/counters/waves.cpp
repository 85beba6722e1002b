#include "analysis/counters/waves.h"

#include <algorithm>

#include "analysis/calls/kernel_analysis.h"

namespace warpglass::analysis {
namespace {

void visit_waves(const KernelAnalysis& kernel, const RowVisitor& visit) {
  std::vector<const profile::ScheduledLaunch*> by_start;
  by_start.reserve(kernel.totals->longest.size());
  for (const auto& scheduled : kernel.totals->longest) by_start.push_back(&scheduled);
  std::ranges::stable_sort(by_start, {}, [](const auto* one) { return one->launch.start_ns; });
  for (const profile::ScheduledLaunch* scheduled : by_start) {
    const profile::TracedLaunch& launch = scheduled->launch;
    for (const profile::Wave& wave : waves_from_start(*scheduled)) {
      visit({kernel.name, launch.process, launch.context, launch.number, wave.number,
             wave.last_number, wave.blocks, wave.first_start_ns, wave.last_start_ns,
             wave.last_end_ns});
    }
  }
}

}  // namespace

std::vector<profile::Wave> waves_from_start(const profile::ScheduledLaunch& launch) {
  std::vector<profile::Wave> waves = launch.waves;
  for (profile::Wave& wave : waves) {
    wave.first_start_ns -= launch.launch.start_ns;
    wave.last_start_ns -= launch.launch.start_ns;
    wave.last_end_ns -= launch.launch.start_ns;
  }
  return waves;
}

Table waves_table(const std::vector<KernelAnalysis>& kernels) {
  return {"waves",
          {"kernel", "process", "context", "launch", "wave", "last_wave", "blocks",
           "first_start_ns", "last_start_ns", "last_end_ns"},
          [&kernels](const RowVisitor& visit) {
            for (const KernelAnalysis& kernel : kernels) visit_waves(kernel, visit);
          }};
}

}  // namespace warpglass::analysis
