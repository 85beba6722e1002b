#include <gmock/gmock.h>

#include <random>

#include "view/timeline/boxes.h"

namespace warpglass::view {
namespace {

using profile::timeline::Interval;
using profile::timeline::Series;
using profile::timeline::Track;

Track random_track(std::mt19937& random) {
  Track track;
  for (uint64_t time_ns = 0; track.intervals.size() < 2000; time_ns += random() % 300) {
    const uint64_t length_ns = random() % (1U << random() % 14);
    track.intervals.push_back({time_ns, time_ns + length_ns, static_cast<uint32_t>(random() % 50)});
  }
  track.arrange();
  return track;
}

TEST(TimelineBoxes, HoldEachIntervalOfTheWindowOnce) {
  std::mt19937 random(6);
  for (int round = 0; round < 40; ++round) {
    const Track track = random_track(random);
    const uint64_t start_ns = random() % 200'000;
    const TimeWindow window{start_ns, start_ns + random() % 200'000, random() % 2 * random() % 900};
    std::pair<uint64_t, uint64_t> expected;
    for (const Interval& interval : track.intervals) {
      if (interval.end_ns < window.start_ns || interval.start_ns > window.end_ns) continue;
      expected = {expected.first + 1, expected.second + interval.duration_ns()};
    }
    std::pair<uint64_t, uint64_t> found;
    for (const IntervalBox& box : boxes_of(track, window, {})) {
      found = {found.first + box.count, found.second + box.busy_ns};
      EXPECT_LE(box.busy_ns, box.end_ns - box.start_ns);
      EXPECT_TRUE(box.count == 1 || box.end_ns - box.start_ns < 3 * window.pixel_ns);
    }
    EXPECT_EQ(found, expected) << "round " << round;
  }
}

TEST(TimelineBoxes, AreNamedAfterWhatIsSearchedForOrElseTheLongest) {
  Track track{.intervals = {{0, 1, 7}, {2, 9, 8}, {10, 12, 9}}};
  track.arrange();
  const TimeWindow window{0, 1000, 10};
  EXPECT_EQ(boxes_of(track, window, {}).at(0).chief->name, 8);
  const auto is_last = [](const Interval& interval) { return interval.name == 9; };
  EXPECT_EQ(boxes_of(track, window, is_last).at(0).chief->name, 9);
}

TEST(TimelineLevels, KeepTheExtremesAndWeighTheMeanByTime) {
  const Series series{.samples = {{0, 10}, {30, 50}, {40, 5}, {400, 0}}};
  EXPECT_THAT(levels_of(series, {15, 1000, 100}),
              testing::ElementsAre(testing::FieldsAre(0, 40, 10, 20, 50),
                                   testing::FieldsAre(40, 400, 5, 5, 5)));
  EXPECT_THAT(levels_of(series, {500, 1000, 100}, 900),
              testing::ElementsAre(testing::FieldsAre(400, 900, 0, 0, 0)));
}

}  // namespace
}  // namespace warpglass::view
