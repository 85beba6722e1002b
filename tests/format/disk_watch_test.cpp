#include "format/disk_watch.h"

#include <gmock/gmock.h>

#include <utility>

namespace warpglass::format {
namespace {

constexpr uint64_t kMiB = 1 << 20;

// Writes 1 MiB at a time, until the watch says no.
uint64_t left_free(uint64_t free, uint64_t others_write = 0) {
  DiskWatch watch([&] { return free; });
  while (watch.admits(kMiB)) free -= kMiB + others_write;
  const uint64_t left = std::exchange(free, UINT64_MAX);
  EXPECT_FALSE(watch.admits(1)) << "a profile with a hole would be wrong";
  return left;
}

TEST(DiskWatch, LeavesAGibibyteOrHalfOfWhatWasFree) {
  EXPECT_EQ(left_free(5000 * kMiB), 1024 * kMiB);
  EXPECT_EQ(left_free(100 * kMiB), 50 * kMiB);
  EXPECT_GT(left_free(5000 * kMiB, 7 * kMiB), 1000 * kMiB) << "with seven other ranks";
}

TEST(DiskWatch, ForecastsOnceAndOnlyForASustainedPace) {
  const auto forecasts_of = [](const std::vector<uint64_t>& mib_by_second) {
    DiskWatch watch([] { return 11'024 * kMiB; });
    auto now = DiskWatch::Clock::now();
    watch.admits(0, now);
    std::vector<double> seconds_left;
    for (const uint64_t mib : mib_by_second) {
      watch.admits(mib * kMiB, now += std::chrono::seconds(1));
      if (const auto forecast = watch.take_forecast())
        seconds_left.push_back(forecast->seconds_left);
    }
    return seconds_left;
  };
  EXPECT_THAT(forecasts_of({100, 100, 100, 100, 0, 100, 100, 100}), testing::ElementsAre(100));
  EXPECT_THAT(forecasts_of({100, 100, 1, 100, 100, 1, 1, 1}), testing::IsEmpty());
}

}  // namespace
}  // namespace warpglass::format
