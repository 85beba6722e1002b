#include "view/timeline/boxes.h"

#include <algorithm>
#include <cmath>

namespace warpglass::view {

std::string_view look_of(profile::timeline::Kind kind) {
  using enum profile::timeline::Kind;
  if (kind == kSync || kind == kQueueFull || kind == kRecording) return "wait";
  return kind == kCall || kind == kLoading ? "call" : "named";
}

std::vector<IntervalBox> boxes_of(const profile::timeline::Track& track, const TimeWindow& window,
                                  const NameTest& wanted) {
  using profile::timeline::Interval;
  const auto rank = [&](const Interval& interval) {
    return std::pair(wanted && wanted(interval), interval.duration_ns());
  };
  std::vector<IntervalBox> boxes;
  std::vector<size_t> last_in_row(track.rows, SIZE_MAX);
  track.visit(window.start_ns, window.end_ns, [&](const Interval& interval) {
    size_t& last = last_in_row[interval.row];
    if (last == SIZE_MAX || std::max(interval.end_ns, boxes[last].end_ns) - boxes[last].start_ns >=
                                IntervalBox::kWidestPixels * window.pixel_ns) {
      last = boxes.size();
      boxes.push_back({.start_ns = interval.start_ns, .chief = &interval});
    }
    IntervalBox& box = boxes[last];
    box.end_ns = std::max(box.end_ns, interval.end_ns);
    box.busy_ns += interval.duration_ns();
    ++box.count;
    if (rank(interval) > rank(*box.chief)) box.chief = &interval;
  });
  return boxes;
}

std::vector<SampleLevel> levels_of(const profile::timeline::Series& series,
                                   const TimeWindow& window, uint64_t held_until_ns) {
  using Sample = profile::timeline::Series::Sample;
  const std::vector<Sample>& samples = series.samples;
  auto sample = std::ranges::upper_bound(samples, window.start_ns, {}, &Sample::time_ns);
  if (sample != samples.begin()) --sample;
  std::vector<SampleLevel> levels;
  for (; sample != samples.end() && sample->time_ns <= window.end_ns; ++sample) {
    const double value = sample->value;
    const uint64_t start_ns = sample->time_ns;
    const uint64_t end_ns =
        sample + 1 != samples.end() ? sample[1].time_ns : std::max(start_ns, held_until_ns);
    if (!std::isfinite(value) || end_ns == start_ns) continue;
    if (levels.empty() || levels.back().end_ns != start_ns ||
        end_ns - levels.back().start_ns > window.pixel_ns) {
      levels.push_back({start_ns, end_ns, value, value, value});
      continue;
    }
    SampleLevel& level = levels.back();
    level.mean += (value - level.mean) * static_cast<double>(end_ns - start_ns) /
                  static_cast<double>(end_ns - level.start_ns);
    level.end_ns = end_ns;
    level.low = std::min(level.low, value);
    level.high = std::max(level.high, value);
  }
  return levels;
}

}  // namespace warpglass::view
