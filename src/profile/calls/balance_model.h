#pragma once

#include <cstdint>

#include "profile/calls/lane_ledger.h"

// How long would a launch take under the balancing library? docs/contributing/balance.md states the
// model.
namespace warpglass::profile {

// The library's own figures, from include/warpglass/balance/options.h.
constexpr uint32_t kUncrowdedWarps = 16;
constexpr uint32_t kSpreadWithOneCase = 4;
constexpr uint32_t kSpreadWithCases = 8;
// What regrouping adds to a step on an H100: the last line of balance_sweep, whose steps are empty.
constexpr double kRegroupingNs = 2000;

// What the model needs of a launch's warps. Each thread is taken to run one task.
struct TaskTimes {
  uint64_t tasks = 0;
  uint64_t raw_warp_ns = 0;  // with the probes' cost; the others are without
  LaneTime lanes;
  uint64_t longest_warp_ns = 0;
  uint64_t longest_task_ns = 0;  // running only

  void add_warp(const LaneTime& time, uint32_t threads, uint64_t raw_ns, uint64_t longest_lane_ns);
};

struct LaunchSpan {
  uint64_t raw_ns = 0;
  double mean_idle_ns = 0;  // of an SM
  uint32_t sms = 0;
  uint64_t resident_warps = 0;  // in the first wave
  uint32_t warps_in_block = 1;
};

// What regrouping changes, from the calls of the long case.
struct Regrouping {
  double saving = 0;        // the share of the warps' time that is saved if it runs on full warps
  double cost_of_work = 0;  // the library's own, as a share of the warps' time
  double cost_of_task = 0;  // and of the time for which a task runs
};

struct LongCalls {
  uint64_t calls = 0;
  uint64_t warp_calls = 0;
  double share = 0;  // of the warps' time
};

Regrouping model_regrouping(const LaneTime& time, const LongCalls& long_case);

// The parts of a balanced launch's time. They add up over launches.
struct BalanceTimes {
  double unbalanced_ns = 0;
  double all_work_ns = 0;     // every task, in full warps on all SMs
  double queued_work_ns = 0;  // the part of it that finds no lane at the start
  // The same two in warps that regrouping leaves partly empty.
  double all_pooled_work_ns = 0;
  double queued_pooled_work_ns = 0;
  double longest_task_ns = 0;
  double in_company_ns = 0;  // the part of it in which its block has other tasks
  // What the longest task loses to the others in its warp.
  double delay_with_one_case_ns = 0;
  double delay_with_cases_ns = 0;

  BalanceTimes& operator+=(const BalanceTimes& other);

  [[nodiscard]] double compacted_ns() const;
  [[nodiscard]] double regrouped_ns(const Regrouping& regrouping) const;
};

BalanceTimes model_balance(const TaskTimes& times, const LaunchSpan& span);

}  // namespace warpglass::profile
