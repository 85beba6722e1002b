#pragma once

#include <map>
#include <vector>

#include "profile/calls/trace.h"

namespace warpglass::profile {

// The warps that started and ended in one chunk. Times are on the GPU's own clock.
struct WarpNews {
  struct Start {
    WarpPlace place;
    uint64_t start_ns = 0;
  };
  struct End : Start {
    uint64_t last_ns = 0;
    uint64_t records = 0;
    LaneTime lane_time;
    uint64_t longest_lane_ns = 0;
    uint32_t threads = 0;
    bool exited = false;
  };
  std::vector<Start> started;
  std::vector<End> ended;
};

// Gathers the warps of one process into launches, and adds each launch to the trace as soon as its
// last warp has ended, so that only running launches take memory.
class LaunchTracker {
 public:
  LaunchTracker(const RecordedProcess& process, uint32_t process_index, Trace& trace);

  void add(const WarpNews& news);
  // Adds the launches that never ended, and those that have no events.
  void file_ended();

 private:
  using LaunchKey = std::pair<uint32_t, uint32_t>;  // context, number

  struct RunningLaunch {
    TracedLaunch totals;
    BlockSchedule schedule;
    uint64_t expected_warps = 0;
    uint64_t exited_warps = 0;
    uint64_t live_warps = 0;
    bool lost_warps = false;
    TaskTimes task_times;
  };

  void warp_started(const WarpNews::Start& warp);
  void warp_ended(const WarpNews::End& warp);
  void add_ended_launches();
  RunningLaunch& launch_of(const WarpPlace& place);
  void add_to_trace(RunningLaunch& launch);
  void add_schedule(const RunningLaunch& launch, TracedKernel& kernel) const;

  const RecordedProcess& process_;
  uint32_t process_index_;
  uint32_t sampling_;
  Trace& trace_;
  std::map<LaunchKey, RunningLaunch> running_;
  std::vector<bool> has_events_;  // by index in RecordedProcess::launches
  std::vector<LaunchKey> maybe_ended_;
};

}  // namespace warpglass::profile
