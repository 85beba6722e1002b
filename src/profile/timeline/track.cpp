#include "profile/timeline/track.h"

#include <algorithm>

namespace warpglass::profile::timeline {
namespace {

constexpr size_t kIntervalsInBlock = 16;

// Recorded intervals are nearly in order, and an insertion sort then takes one pass.
void sort_intervals(std::vector<Interval>& intervals) {
  size_t moves_left = 8 * intervals.size();
  for (auto next = intervals.begin(); next != intervals.end(); ++next) {
    for (auto at = next; at != intervals.begin() && starts_before(*at, *(at - 1)); --at) {
      if (moves_left-- == 0) {
        std::stable_sort(intervals.begin(), intervals.end(), starts_before);
        return;
      }
      std::swap(*at, *(at - 1));
    }
  }
}

}  // namespace

void Track::arrange() {
  for (Interval& interval : intervals) {
    interval.end_ns = std::max(interval.start_ns, interval.end_ns);
  }
  sort_intervals(intervals);
  block_ends_ns.assign((intervals.size() + kIntervalsInBlock - 1) / kIntervalsInBlock, 0);
  std::vector<uint64_t> row_ends_ns;
  for (Interval& interval : intervals) {
    size_t row = 0;
    while (row < row_ends_ns.size() && row_ends_ns[row] > interval.start_ns) ++row;
    row = std::min<size_t>(row, kMaxRows - 1);
    if (row == row_ends_ns.size()) row_ends_ns.push_back(0);
    row_ends_ns[row] = std::max(row_ends_ns[row], interval.end_ns);
    interval.row = static_cast<uint16_t>(row);
    uint64_t& block_end_ns = block_ends_ns[index_of(interval) / kIntervalsInBlock];
    block_end_ns = std::max(block_end_ns, interval.end_ns);
  }
  rows = static_cast<uint16_t>(row_ends_ns.size());
  reach_ns = block_ends_ns;
  for (size_t i = 1; i < reach_ns.size(); ++i) reach_ns[i] = std::max(reach_ns[i], reach_ns[i - 1]);
}

void Track::visit(uint64_t from_ns, uint64_t to_ns,
                  const std::function<void(const Interval&)>& visitor) const {
  size_t block = std::ranges::lower_bound(reach_ns, from_ns) - reach_ns.begin();
  for (; block < block_ends_ns.size(); ++block) {
    const size_t first = block * kIntervalsInBlock;
    if (intervals[first].start_ns > to_ns) return;
    if (block_ends_ns[block] < from_ns) continue;
    for (size_t i = first; i < std::min(first + kIntervalsInBlock, intervals.size()); ++i) {
      if (intervals[i].start_ns > to_ns) return;
      if (intervals[i].end_ns >= from_ns) visitor(intervals[i]);
    }
  }
}

}  // namespace warpglass::profile::timeline
