#pragma once

#include <vector>

#include "profile/counters/measurements.h"

// Which measured launches are alike, and what did they measure together?
namespace warpglass::analysis {

constexpr std::string_view kDurationMetric = "gpu__time_duration.sum";

// The launches of one kernel that have the same device, grid, block, registers and shared memory.
struct Configuration {
  uint64_t id = 0;  // from 1
  // Its counts are means by launch, and its rates and ratios are weighted by duration, so that a
  // count over the duration is the rate.
  profile::MeasuredLaunch mean;
  uint64_t launches = 0;  // 0 for a kernel that was only sampled
  std::optional<double> total_ns;
};

struct Configurations {
  std::vector<Configuration> list;  // the most GPU time first
  std::vector<uint32_t> ids;        // for each of Measurements::launches
};

Configurations merge_launches(const profile::Measurements& measurements);

}  // namespace warpglass::analysis
