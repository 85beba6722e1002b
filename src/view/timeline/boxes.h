#pragma once

#include "profile/timeline/track.h"

// Thins a track out to what a picture of it can show.
namespace warpglass::view {

struct TimeWindow {
  uint64_t start_ns = 0;
  uint64_t end_ns = 0;
  uint64_t pixel_ns = 0;  // with 0, nothing is merged
};

// An interval, or neighbours in one row that together are narrow.
struct IntervalBox {
  static constexpr uint64_t kWidestPixels = 3;

  uint64_t start_ns = 0;
  uint64_t end_ns = 0;
  uint64_t busy_ns = 0;
  uint64_t count = 0;
  const profile::timeline::Interval* chief = nullptr;  // the longest, of those wanted if any is
};

// Samples that together take about a pixel. The mean is over time.
struct SampleLevel {
  uint64_t start_ns = 0;
  uint64_t end_ns = 0;
  double low = 0;
  double mean = 0;
  double high = 0;
};

// "wait", "call" or "named". Pictures colour by these.
std::string_view look_of(profile::timeline::Kind kind);

using NameTest = std::function<bool(const profile::timeline::Interval&)>;

// `wanted` may be empty.
std::vector<IntervalBox> boxes_of(const profile::timeline::Track& track, const TimeWindow& window,
                                  const NameTest& wanted);
std::vector<SampleLevel> levels_of(const profile::timeline::Series& series,
                                   const TimeWindow& window, uint64_t held_until_ns = 0);

}  // namespace warpglass::view
