#pragma once

#include "analysis/calls/ranges.h"
#include "analysis/timeline/merged_work.h"

namespace warpglass::analysis::timeline {

// The part of a timeline that an export takes: what meets --time, without the kernels that --kernel
// leaves out. If that is more than `max_intervals`, it ends early, on all tracks at the same time.
class IntervalCut {
 public:
  IntervalCut(const Timeline& timeline, const Ranges& ranges, uint64_t max_intervals);

  [[nodiscard]] bool has(const Interval& interval) const {
    return time_ns_.meets(interval.start_ns, interval.end_ns) &&
           (interval.kind != Kind::kKernel || !unwanted_kernels_[interval.name]);
  }
  void visit(const Track& track, const std::function<void(const Interval&)>& visitor) const;
  [[nodiscard]] const Timeline& timeline() const { return timeline_; }
  [[nodiscard]] const Range& time_ns() const { return time_ns_; }
  // Empty unless it ends early.
  [[nodiscard]] const std::string& note() const { return note_; }

 private:
  const Timeline& timeline_;
  Range time_ns_;
  std::vector<bool> unwanted_kernels_;  // by name
  std::string note_;
};

}  // namespace warpglass::analysis::timeline
