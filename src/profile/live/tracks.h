#pragma once

#include "profile/live/activity.h"
#include "profile/timeline/timeline.h"

namespace warpglass::profile::live {

// Makes the DRAM, SM and occupancy series of one GPU. Samples are merged into points of at least
// `step_ns`, so that a long run's series stay small.
class TrackMaker {
 public:
  TrackMaker(const format::LiveSetUp& set_up, uint32_t gpu, uint64_t step_ns);

  // In the order of time.
  void add(const format::LiveSample& sample);
  // One that has no counts, through which the last values hold.
  void skip(const format::LiveSample& sample) { end_ns_ = sample.end_ns; }
  void finish(timeline::Process& process);

 private:
  void end_point();
  void add_point(uint64_t time_ns, const Activity& activity);

  GaugeReader gauges_;
  uint64_t step_ns_;
  std::array<timeline::Series, 3> series_;
  Activity point_;
  uint64_t start_ns_ = 0;
  uint64_t end_ns_ = 0;
};

}  // namespace warpglass::profile::live
