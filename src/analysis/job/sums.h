#pragma once

#include "analysis/python/steps.h"
#include "analysis/python/work_sums.h"
#include "analysis/sensors/sensor_sums.h"
#include "analysis/timeline/collectives.h"
#include "analysis/timeline/memory_peaks.h"
#include "analysis/timeline/rank_activity.h"
#include "analysis/timeline/transfers.h"
#include "profile/host/host.h"
#include "profile/timeline/whole_timeline.h"

namespace warpglass::analysis::job {

// All that a report needs of the timeline of some processes. Its ids and pointers are of one
// Timeline, whose tracks it does not need. Those of processes that share no GPU add up.
struct Sums {
  timeline::TotalSums totals;
  timeline::GpuUses uses;
  timeline::Transfers transfers;
  timeline::Paging paging;
  std::vector<timeline::MemoryPeak> memory_peaks;
  std::vector<timeline::RankActivity> activities;
  timeline::Collectives collectives;
  python::WorkSums python;
  python::StepSums steps;
  SensorSums sensors;
  std::vector<std::pair<const timeline::Process*, profile::timeline::Damage>> damage;
  bool has_whole_graphs = false;
  uint64_t end_ns = 0;

  void add(Sums&& more, const timeline::Timeline& timeline);
};

// Sums with the timeline that they refer to, and with the work by context.
struct Reduced {
  timeline::Timeline timeline;
  profile::host::Host host;
  Sums sums;
};

// Reads these processes of the outline, a stretch of so many records at a time.
std::unique_ptr<Reduced> reduce(const profile::Profile& profile,
                                std::span<const uint32_t> processes, size_t records_in_stretch);

Sums reduce(const profile::timeline::WholeTimeline& timeline);

}  // namespace warpglass::analysis::job
