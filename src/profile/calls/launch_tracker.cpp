#include "profile/calls/launch_tracker.h"

#include <algorithm>

namespace warpglass::profile {

LaunchTracker::LaunchTracker(const RecordedProcess& process, uint32_t process_index, Trace& trace)
    : process_(process),
      process_index_(process_index),
      sampling_(process.description.selection.sample_blocks),
      trace_(trace),
      has_events_(process.launches.size()) {}

LaunchTracker::RunningLaunch& LaunchTracker::launch_of(const WarpPlace& place) {
  const LaunchKey key(place.context, place.launch);
  if (const auto found = running_.find(key); found != running_.end()) return found->second;

  TracedLaunch totals{nullptr, process_index_, place.context, place.launch, place.kernel};
  uint32_t warps_in_block = 1;
  uint64_t expected_warps = UINT64_MAX;
  if (const auto index = process_.launch_index(place.context, place.launch)) {
    has_events_[*index] = true;
    totals.shape = &process_.shapes[process_.launches[*index].shape];
    warps_in_block = totals.shape->warps_in_block();
    expected_warps = (totals.shape->blocks() + sampling_ - 1) / sampling_ * warps_in_block;
  }
  return running_.emplace(key, RunningLaunch{totals, BlockSchedule(warps_in_block), expected_warps})
      .first->second;
}

void LaunchTracker::add(const WarpNews& news) {
  for (const WarpNews::Start& warp : news.started) warp_started(warp);
  for (const WarpNews::End& warp : news.ended) warp_ended(warp);
  add_ended_launches();
}

void LaunchTracker::warp_started(const WarpNews::Start& warp) {
  const WarpPlace& place = warp.place;
  RunningLaunch& launch = launch_of(place);
  ++launch.live_warps;
  launch.schedule.warp_started(place.sm, place.block, warp.start_ns);
}

void LaunchTracker::warp_ended(const WarpNews::End& warp) {
  const WarpPlace& place = warp.place;
  RunningLaunch& launch = launch_of(place);
  TracedLaunch& totals = launch.totals;
  totals.start_ns = std::min(totals.start_ns, warp.start_ns);
  totals.end_ns = std::max(totals.end_ns, warp.last_ns);
  totals.threads += warp.threads;
  totals.records += warp.records;
  trace_.kernels[place.kernel].lane_time += warp.lane_time;
  launch.task_times.add_warp(warp.lane_time, warp.threads, warp.last_ns - warp.start_ns,
                             warp.longest_lane_ns);

  launch.schedule.warp_ended(place.sm, place.block, warp.start_ns, warp.last_ns);
  launch.exited_warps += warp.exited ? 1 : 0;
  launch.lost_warps = launch.lost_warps || !warp.exited;
  if (--launch.live_warps == 0) maybe_ended_.emplace_back(place.context, place.launch);
}

void LaunchTracker::add_ended_launches() {
  for (const LaunchKey& key : maybe_ended_) {
    const auto found = running_.find(key);
    if (found == running_.end()) continue;
    RunningLaunch& launch = found->second;
    if (launch.live_warps != 0 || launch.exited_warps < launch.expected_warps) continue;
    add_to_trace(launch);
    running_.erase(found);
  }
  maybe_ended_.clear();
}

void LaunchTracker::file_ended() {
  for (auto& [key, launch] : running_) add_to_trace(launch);
  running_.clear();
  for (size_t index = 0; index < has_events_.size(); ++index) {
    if (has_events_[index]) continue;
    const RecordedLaunch& launch = process_.launches[index];
    const LaunchShape& shape = process_.shapes[launch.shape];
    trace_.launches.push_back(
        {&shape, process_index_, launch.context, launch.number, process_.kernel_of(shape)});
    TracedKernel& kernel = trace_.kernels[trace_.launches.back().kernel];
    ++kernel.launches;
    ++kernel.incomplete_launches;
  }
}

void LaunchTracker::add_to_trace(RunningLaunch& launch) {
  TracedLaunch& totals = launch.totals;
  totals.complete = !launch.lost_warps && launch.exited_warps == launch.expected_warps;
  trace_.launches.push_back(totals);
  TracedKernel& kernel = trace_.kernels[totals.kernel];
  ++kernel.launches;
  kernel.incomplete_launches += totals.complete ? 0 : 1;
  kernel.duration_ns += totals.duration_ns();
  if (!totals.complete || sampling_ != 1) return;
  launch.schedule.finish();
  add_schedule(launch, kernel);
}

void LaunchTracker::add_schedule(const RunningLaunch& launch, TracedKernel& kernel) const {
  const TracedLaunch& totals = launch.totals;
  const auto context = process_.contexts.find(totals.context);
  if (context == process_.contexts.end()) return;
  const uint32_t sm_count = context->second.sm_count;
  const double idle_ns = launch.schedule.mean_idle_ns(sm_count, totals.start_ns, totals.end_ns);
  ++kernel.scheduled_launches;
  kernel.scheduled_ns += totals.duration_ns();
  kernel.mean_idle_ns += idle_ns;
  const std::vector<Wave>& waves = launch.schedule.waves();
  const auto warps_in_block = static_cast<uint32_t>(totals.shape->warps_in_block());
  const uint64_t resident_warps = waves.empty() ? 0 : waves.front().blocks * warps_in_block;
  kernel.balance += model_balance(
      launch.task_times, {totals.duration_ns(), idle_ns, sm_count, resident_warps, warps_in_block});

  const auto place =
      std::ranges::upper_bound(kernel.longest, totals.duration_ns(), std::greater{},
                               [](const auto& other) { return other.launch.duration_ns(); });
  if (place - kernel.longest.begin() == TracedKernel::kMaxSchedules) return;
  kernel.longest.insert(place, {totals, sm_count, idle_ns, waves});
  if (kernel.longest.size() > TracedKernel::kMaxSchedules) kernel.longest.pop_back();
}

}  // namespace warpglass::profile
