#include "analysis/timeline/interval_cut.h"

#include <fmt/format.h>

#include "analysis/wording.h"

namespace warpglass::analysis::timeline {

IntervalCut::IntervalCut(const Timeline& timeline, const Ranges& ranges, uint64_t max_intervals)
    : timeline_(timeline), time_ns_(ranges.time_ns), unwanted_kernels_(timeline.names.size()) {
  if (ranges.kernels) {
    std::vector<bool> asked(timeline.names.size());
    timeline.visit_launches([&](const Launch& launch) {
      const NameId name = launch.kernel.name;
      if (!asked[name]) unwanted_kernels_[name] = !ranges.kernels(timeline.names[name]);
      asked[name] = true;
    });
  }
  if (max_intervals == UINT64_MAX) return;
  std::vector<uint64_t> starts_ns;
  for (const Process& process : timeline.processes) {
    for (const Track& track : process.tracks) {
      visit(track, [&](const Interval& interval) { starts_ns.push_back(interval.start_ns); });
    }
  }
  if (starts_ns.size() <= max_intervals) return;
  const auto first_left_out = starts_ns.begin() + static_cast<ptrdiff_t>(max_intervals);
  std::nth_element(starts_ns.begin(), first_left_out, starts_ns.end());
  time_ns_.last = std::max(*first_left_out, time_ns_.first + 1) - 1;
  const auto kept =
      std::ranges::count_if(starts_ns, [&](uint64_t ns) { return ns <= time_ns_.last; });
  note_ = fmt::format(
      "To limit the size, the timeline stops at {}: it holds {} of {}.\n  For the next part, give "
      "`--time {}ns-`. For more at once, give --max-events.",
      duration_text(time_ns_.last), count_text(kept), counted(starts_ns.size(), "interval"),
      time_ns_.last + 1);
}

void IntervalCut::visit(const Track& track,
                        const std::function<void(const Interval&)>& visitor) const {
  track.visit(time_ns_.first, time_ns_.last, [&](const Interval& interval) {
    if (has(interval)) visitor(interval);
  });
}

}  // namespace warpglass::analysis::timeline
