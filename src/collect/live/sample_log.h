#pragma once

#include "collect/timeline/side_recorder.h"
#include "format/live/records.h"

namespace warpglass::collect {

// Writes one GPU's samples in chunks. Idle ones are merged, and those that are missing are counted.
class SampleLog {
 public:
  // Samples are expected from `start_ns` on.
  SampleLog(timeline::Output& output, uint32_t gpu, uint64_t interval_ns, uint64_t start_ns)
      : output_(output), interval_ns_(interval_ns), reached_ns_(start_ns), unwritten_{gpu} {}

  // In the order of time. One with only a part of its counts is left out, and is no loss.
  void add(format::LiveSample sample, bool is_partial = false);
  // They were expected until then.
  void finish(uint64_t end_ns);

 private:
  void count_gap(uint64_t until_ns);
  void write();

  timeline::Output& output_;
  uint64_t interval_ns_;
  uint64_t reached_ns_;
  bool has_begun_ = false;
  uint64_t lost_ = 0;
  format::LiveSamples unwritten_;
};

}  // namespace warpglass::collect
