#include "profile/calls/balance_model.h"

#include <algorithm>
#include <cmath>

namespace warpglass::profile {
namespace {

// How much warps slow each other, if there are this many on an SM.
double crowding(double warps_in_sm) { return std::max(1.0, warps_in_sm / kUncrowdedWarps); }

// A warp goes at the pace of its slowest lane, and the greatest of k random times grows as log k.
// So this is how long a task waits among this many, as a share of its wait in a full warp.
double share_of_wait(double lanes) {
  return std::log(std::clamp<double>(lanes, 1, kWarpSize)) / std::log(kWarpSize);
}

// The warps' time for all tasks, if every warp were kept full.
double work_in_full_warps(const LaneTime& time) {
  const auto active_ns = static_cast<double>(time.active_ns);
  const auto wait_ns = static_cast<double>(time.path_wait_ns);
  const double mean_lanes = (active_ns + wait_ns) / static_cast<double>(time.warp_ns);
  return (active_ns + wait_ns / share_of_wait(std::max(mean_lanes, 2.0))) / kWarpSize;
}

// The share of a block's tasks that run under regrouping. A warp takes the case with the most tasks
// at hand, so those of the other gather in the pool until they outnumber a warp's batch: half a
// batch on average, for even cases as for a rare one. The block has no more seats than lanes, so it
// runs one batch in each warp and has that half parked.
double running_share(double warps_in_block) { return warps_in_block / (warps_in_block + 0.5); }

}  // namespace

void TaskTimes::add_warp(const LaneTime& time, uint32_t threads, uint64_t raw_ns,
                         uint64_t longest_lane_ns) {
  tasks += threads;
  raw_warp_ns += raw_ns;
  lanes += time;
  longest_warp_ns = std::max(longest_warp_ns, time.warp_ns);
  longest_task_ns = std::max(longest_task_ns, longest_lane_ns);
}

BalanceTimes& BalanceTimes::operator+=(const BalanceTimes& other) {
  unbalanced_ns += other.unbalanced_ns;
  all_work_ns += other.all_work_ns;
  queued_work_ns += other.queued_work_ns;
  all_pooled_work_ns += other.all_pooled_work_ns;
  queued_pooled_work_ns += other.queued_pooled_work_ns;
  longest_task_ns += other.longest_task_ns;
  in_company_ns += other.in_company_ns;
  delay_with_one_case_ns += other.delay_with_one_case_ns;
  delay_with_cases_ns += other.delay_with_cases_ns;
  return *this;
}

double BalanceTimes::compacted_ns() const {
  return std::max(all_work_ns, queued_work_ns + longest_task_ns + delay_with_one_case_ns);
}

double BalanceTimes::regrouped_ns(const Regrouping& regrouping) const {
  const double left = 1 - regrouping.saving;
  const double work = left + regrouping.cost_of_work;
  const double last_task_ns =
      longest_task_ns + regrouping.cost_of_task * in_company_ns + left * delay_with_cases_ns;
  return std::max(work * all_pooled_work_ns, work * queued_pooled_work_ns + last_task_ns);
}

Regrouping model_regrouping(const LaneTime& time, const LongCalls& long_case) {
  if (time.active_ns == 0 || long_case.warp_calls == 0) return {};
  const auto active_ns = static_cast<double>(time.active_ns);
  const auto unfinished_ns = static_cast<double>(time.active_ns + time.path_wait_ns);
  const auto warp_calls = static_cast<double>(long_case.warp_calls);
  // The library's warp sync brings all of these together, though the compiler may leave them apart.
  const double at_hand = unfinished_ns / static_cast<double>(time.warp_ns);
  const double in_case = static_cast<double>(long_case.calls) / warp_calls;
  // Each of them takes one step for each call that the warp makes.
  const double cost_ns = kRegroupingNs * warp_calls * at_hand;
  return {.saving = long_case.share * std::max(0.0, 1 - in_case / at_hand),
          .cost_of_work = cost_ns / unfinished_ns,
          .cost_of_task = cost_ns / active_ns};
}

BalanceTimes model_balance(const TaskTimes& times, const LaunchSpan& span) {
  const auto raw_ns = static_cast<double>(span.raw_ns);
  const double busy_ns = raw_ns - span.mean_idle_ns;
  const auto warp_ns = static_cast<double>(times.lanes.warp_ns);
  if (warp_ns == 0 || span.sms == 0 || span.resident_warps == 0 || busy_ns <= 0) return {};
  const double sms = span.sms;
  const auto tasks = static_cast<double>(times.tasks);
  const auto resident = static_cast<double>(span.resident_warps);
  const auto raw_warp_ns = static_cast<double>(times.raw_warp_ns);
  const auto longest_warp_ns = static_cast<double>(times.longest_warp_ns);
  const auto longest_task_ns = static_cast<double>(times.longest_task_ns);

  const double work_ns = work_in_full_warps(times.lanes) / crowding(raw_warp_ns / busy_ns / sms);
  const double queued = std::max(0.0, 1 - resident * kWarpSize / tasks);
  // A launch that fits at once does not show how many more warps would.
  const double room = queued > 0 ? resident : std::max(resident, sms * kSpreadWithCases);
  const double all_work_ns = work_ns / std::min(room, sms * kUncrowdedWarps);
  // Once the queue is empty, what counts is the longest of the resident tasks, not of all.
  const double drain = (queued > 0 ? std::log(resident * kWarpSize) / std::log(tasks) : 1) /
                       crowding(resident / sms);
  // Fewer neighbours hold the longest task up less in each step, and also end sooner.
  const auto delay_at = [&](uint32_t spread) {
    const double share = share_of_wait(std::ceil(tasks / std::min(room, sms * spread)));
    return drain * (longest_warp_ns - longest_task_ns) * share * share;
  };
  // The library stops regrouping for a block's last task, when the longest of the others has ended.
  const double seated = std::min(tasks, room * kWarpSize);
  const double in_warp =
      std::min<double>(tasks / std::min(room, sms * kSpreadWithCases), kWarpSize);
  const double in_block = std::min(std::ceil(in_warp) * span.warps_in_block, seated);
  const double in_company = std::log(in_block) / std::log(std::max(seated, 2.0));
  const double pooled_work_ns = all_work_ns / running_share(span.warps_in_block);
  return {.unbalanced_ns = std::max(longest_warp_ns, raw_ns * warp_ns / raw_warp_ns),
          .all_work_ns = all_work_ns,
          .queued_work_ns = queued * all_work_ns,
          .all_pooled_work_ns = pooled_work_ns,
          .queued_pooled_work_ns = queued * pooled_work_ns,
          .longest_task_ns = drain * longest_task_ns,
          .in_company_ns = drain * longest_task_ns * in_company,
          .delay_with_one_case_ns = delay_at(kSpreadWithOneCase),
          .delay_with_cases_ns = delay_at(kSpreadWithCases)};
}

}  // namespace warpglass::profile
