#include "analysis/timeline/gpu_use.h"

namespace warpglass::analysis::timeline {

void LaunchBurst::add(const LaunchBurst& more) {
  gaps += more.gaps;
  launches += more.launches;
  idle_ns += more.idle_ns;
  busy_ns += more.busy_ns;
  graph_launches += more.graph_launches;
  call_ns += more.call_ns;
}

void GapGroup::add(const GapGroup& more) {
  if (more.times.max_ns > times.max_ns) longest = more.longest;
  times.add(more.times);
  in_calls_ns += more.in_calls_ns;
  after_waits += more.after_waits;
}

void SyncCost::add(const SyncCost& more) {
  if (more.gaps.max_ns > gaps.max_ns) longest = more.longest;
  gaps.add(more.gaps);
  after_results += more.after_results;
  dense_ns += more.dense_ns;
  for (const auto& [origin, times] : more.origins) origins[origin].add(times);
}

void GpuUses::add_long_gap(const Gap& gap) {
  if (gap.duration_ns() < shortest_kept_ns_) return;
  long_gaps.push_back(gap);
  if (long_gaps.size() == kMaxLongGaps + kMaxLongGaps / 2) keep_longest_gaps();
}

void GpuUses::keep_longest_gaps() {
  const auto order = [](const Gap& gap) {
    return std::tuple(~gap.duration_ns(), gap.gpu, gap.start_ns);
  };
  std::ranges::sort(long_gaps, {}, order);
  if (long_gaps.size() < kMaxLongGaps) return;
  long_gaps.resize(kMaxLongGaps);
  shortest_kept_ns_ = long_gaps.back().duration_ns();
}

void GpuUses::add(GpuUses&& more) {
  move_to_end(gpus, more.gpus);
  for (const Gap& gap : more.long_gaps) add_long_gap(gap);
  for (const auto& [key, group] : more.host_gaps) host_gaps[key].add(group);
  for (const auto& [call, group] : more.mpi_gaps) mpi_gaps[call].add(group);
  unstarted_ns += more.unstarted_ns;
  graph_recording_ns += more.graph_recording_ns;
  bursts.add(more.bursts);
  if (more.worst_burst.idle_ns > worst_burst.idle_ns) worst_burst = more.worst_burst;
  for (const auto& [call, cost] : more.syncs) syncs[call].add(cost);
  for (const auto& [line, ns] : more.late_launch_ns) late_launch_ns[line] += ns;
}

void GpuUses::finish(const Timeline& timeline) {
  std::vector<GpuUse> by_gpu(timeline.gpus.size());
  for (const GpuUse& use : gpus) {
    by_gpu.at(use.gpu) = use;
    all.span.end_ns += use.span.duration_ns();
    all.busy_ns += use.busy_ns;
    all.kernel_ns += use.kernel_ns;
    all.processes = std::max(all.processes, use.processes);
    for (size_t cause = 0; cause < kGapCauses; ++cause) all.idle_ns[cause] += use.idle_ns[cause];
  }
  gpus = std::move(by_gpu);
  keep_longest_gaps();
}

std::string_view cause_name(GapCause cause) {
  constexpr std::array<std::string_view, kGapCauses> kNames{"start_up", "recording", "host", "mpi",
                                                            "sync",     "launch",    "other"};
  return kNames[static_cast<size_t>(cause)];
}

}  // namespace warpglass::analysis::timeline
