#pragma once

#include "analysis/calls/ranges.h"
#include "analysis/table.h"
#include "analysis/timeline/merged_work.h"

// The timeline itself, as tables. Their rows are made from the model as they are visited.
namespace warpglass::analysis::timeline {

inline Cell id_cell(uint32_t id) { return cell_if(id != kNone, uint64_t{id}); }
inline Cell file_cell(const Process& process) { return id_cell(process.file); }
inline Cell rank_cell(const Process& process) { return id_cell(process.rank.value_or(kNone)); }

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

// A track's id counts over all processes, and an interval's over all tracks.
Table tracks_table(const Timeline& timeline);
Table track_samples_table(const IntervalCut& cut);
// With `name_ids`, the column `name` has ids of interval_names_table(): names may be very long.
Table intervals_table(const IntervalCut& cut, bool name_ids = false);
Table interval_names_table(const Timeline& timeline);
Table allocations_table(const Timeline& timeline);

// The rows of the table `launches`.
void visit_launch_rows(const profile::Profile& profile, const RowVisitor& visit);

}  // namespace warpglass::analysis::timeline
