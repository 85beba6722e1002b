#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "profile/calls/balance_model.h"
#include "profile/calls/block_schedule.h"
#include "profile/calls/warp_replay.h"
#include "profile/profile.h"

namespace warpglass::profile {

// One launch, and its first and last record on the GPU's own clock.
struct LaunchExtent {
  uint32_t process = 0;
  uint32_t context = 0;
  uint32_t number = 0;
  uint64_t start_ns = 0;
  uint64_t end_ns = 0;
};

// Kept small: this is the one thing that a replay holds for each launch.
struct TracedLaunch {
  const LaunchShape* shape = nullptr;  // in the Profile; null if its record was not saved
  uint32_t process = 0;
  uint32_t context = 0;
  uint32_t number = 0;
  FunctionId kernel = kUnknownFunction;
  uint64_t start_ns = UINT64_MAX;  // on the GPU's own clock; meaningless without records
  uint64_t end_ns = 0;
  uint64_t threads = 0;
  uint64_t records = 0;
  bool complete = false;

  [[nodiscard]] uint64_t duration_ns() const { return records == 0 ? 0 : end_ns - start_ns; }
  [[nodiscard]] LaunchExtent extent() const { return {process, context, number, start_ns, end_ns}; }
};

// A launch of which every block was traced from start to end.
struct ScheduledLaunch {
  TracedLaunch launch;
  uint32_t sm_count = 0;
  double mean_idle_ns = 0;  // of an SM, in the tail
  std::vector<Wave> waves;
};

// The sums over one kernel's launches.
struct TracedKernel {
  static constexpr size_t kMaxSchedules = 100;

  uint64_t launches = 0;
  uint64_t incomplete_launches = 0;
  uint64_t duration_ns = 0;
  LaneTime lane_time;
  // These cover the launches that were traced whole.
  uint64_t scheduled_launches = 0;
  uint64_t scheduled_ns = 0;
  double mean_idle_ns = 0;
  BalanceTimes balance;
  std::vector<ScheduledLaunch> longest;  // at most kMaxSchedules, the longest first
};

// What a replay of a profile's events found. It points into the Profile.
struct Trace : ReplaySums {
  std::map<FunctionId, TracedKernel> kernels;
  std::deque<TracedLaunch> launches;               // by start; those without records last
  std::map<uint32_t, std::string> damaged_events;  // by process: why its replay stopped early
};

}  // namespace warpglass::profile
