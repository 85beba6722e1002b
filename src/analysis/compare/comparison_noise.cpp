#include "analysis/compare/comparison_noise.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace warpglass::analysis {
namespace {

using LaunchTimes = std::vector<float>;

double sum_of(const LaunchTimes& times) { return std::accumulate(times.begin(), times.end(), 0.0); }

// The variance of the sum of `times`, each of which would be expected(its index) but for chance.
template <typename Expected>
double variance_of_sum(const LaunchTimes& times, Expected expected) {
  if (times.size() < 2) return 0;
  double squares = 0;
  for (size_t i = 0; i < times.size(); ++i) squares += std::pow(times[i] - expected(i), 2);
  return squares * static_cast<double>(times.size()) / static_cast<double>(times.size() - 1);
}

double variance_about_mean(const LaunchTimes& times) {
  const double mean = sum_of(times) / static_cast<double>(times.size());
  return variance_of_sum(times, [mean](size_t /*index*/) { return mean; });
}

// Launches of one shape may do unlike work. Where both runs have as many, each is held against its
// counterpart, so that such differences do not pass for noise.
double variance_about_counterparts(const LaunchTimes& before, const LaunchTimes& after) {
  const double growth = sum_of(after) / std::max(sum_of(before), 1.0);
  return variance_of_sum(after, [&](size_t index) { return growth * before[index]; });
}

// A collective lasts until the slowest rank arrives, so one launch in each rank takes up the
// difference in the ranks' start-up times.
double wait_for_ranks_ns(const KernelSummary& kernel) {
  if (kernel.name.find("nccl") == std::string::npos) return 0;
  float longest_ns = 0;
  for (const auto& [shape, times] : kernel.launch_ns) {
    longest_ns = std::max(longest_ns, std::ranges::max(times));
  }
  return longest_ns * static_cast<double>(kernel.ranks);
}

}  // namespace

double chance_ns(const KernelSummary& before, const KernelSummary& after) {
  constexpr double kStandardErrors = 3;
  const double scale = ratio(after.launches, before.launches).value_or(1);
  const auto counterparts = [](const KernelSummary& other, const auto& group) {
    const auto found = other.launch_ns.find(group.first);
    const bool has = found != other.launch_ns.end() && found->second.size() == group.second.size();
    return has ? &found->second : nullptr;
  };
  double variance = 0;
  for (const auto& group : after.launch_ns) {
    const LaunchTimes* const old_times = counterparts(before, group);
    variance += old_times != nullptr ? variance_about_counterparts(*old_times, group.second)
                                     : variance_about_mean(group.second);
  }
  for (const auto& group : before.launch_ns) {
    if (counterparts(after, group) == nullptr)
      variance += scale * scale * variance_about_mean(group.second);
  }
  return std::max(kStandardErrors * std::sqrt(variance), wait_for_ranks_ns(after));
}

}  // namespace warpglass::analysis
