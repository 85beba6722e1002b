#pragma once

#include "analysis/python/steps.h"
#include "analysis/python/work_sums.h"
#include "analysis/sensors/sensor_sums.h"
#include "analysis/timeline/memory_peaks.h"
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
  python::WorkSums python;
  python::StepSums steps;
  SensorSums sensors;
  std::vector<std::pair<const timeline::Process*, profile::timeline::Damage>> damage;
  bool has_whole_graphs = false;
  uint64_t end_ns = 0;

  void add(Sums&& more, const timeline::Timeline& timeline);
};

// Reads these processes of the outline into an empty timeline and an empty host, a stretch of so
// many records at a time.
Sums reduce(const profile::Profile& profile, std::span<const uint32_t> processes,
            timeline::Timeline& timeline, profile::host::Host& host, size_t records_in_stretch);

Sums reduce(const profile::timeline::WholeTimeline& timeline);

}  // namespace warpglass::analysis::job
