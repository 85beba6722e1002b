#include "analysis/counters/configurations.h"

#include <cmath>
#include <set>
#include <tuple>

#include "analysis/counters/metric_mean.h"

namespace warpglass::analysis {
namespace {

using profile::MeasuredLaunch;
using profile::MetricValues;
using LaunchIndexes = std::vector<uint32_t>;

auto configuration_key(const MeasuredLaunch& launch) {
  const auto fact = [&](std::string_view name) { return launch.metrics.find(name).value_or(0); };
  // The cheapest to compare come first.
  return std::tuple(launch.grid, launch.block, fact("launch__shared_mem_per_block_dynamic"),
                    fact("launch__registers_per_thread"), fact("launch__grid_size"),
                    fact("launch__block_size"), std::string_view(launch.kernel),
                    std::string_view(launch.device_name));
}

MetricValues merged_metrics(const std::deque<MeasuredLaunch>& all, const LaunchIndexes& chosen) {
  if (chosen.size() == 1) return all[chosen[0]].metrics;
  std::map<std::string_view, RunningMean> means;
  const std::vector<std::string>* names = nullptr;
  std::vector<std::pair<RunningMean*, bool>> targets;  // for each of `names`: is it a count?
  for (const uint32_t index : chosen) {
    const MetricValues& metrics = all[index].metrics;
    if (!metrics.names) continue;
    if (metrics.names.get() != names) {
      names = metrics.names.get();
      targets.clear();
      for (const std::string& name : *names) targets.emplace_back(&means[name], is_count(name));
    }
    const auto launches = static_cast<double>(all[index].launches);
    const double duration = std::max(metrics.find(kDurationMetric).value_or(1), 1.0);
    for (size_t i = 0; i < targets.size(); ++i) {
      targets[i].first->add(metrics.values[i], launches * (targets[i].second ? 1 : duration));
    }
  }
  MetricValues merged{all[chosen[0]].metrics.names};
  if (!merged.names || merged.names->size() != means.size()) {
    const auto every_name = std::make_shared<std::vector<std::string>>();
    for (const auto& [name, mean] : means) every_name->emplace_back(name);
    merged.names = every_name;
  }
  for (const auto& [name, mean] : means) merged.values.push_back(mean.value);
  return merged;
}

// Other arguments can put a kernel on another roof, and the mean of two roofs is on neither.
bool behave_alike(const MeasuredLaunch& one, const MeasuredLaunch& other) {
  constexpr double kMostPointsApart = 20;
  for (const std::string_view metric : {"gpu__dram_throughput.avg.pct_of_peak_sustained_elapsed",
                                        "dram__throughput.avg.pct_of_peak_sustained_elapsed",
                                        "sm__throughput.avg.pct_of_peak_sustained_elapsed",
                                        "sm__inst_issued.avg.pct_of_peak_sustained_elapsed",
                                        "sm__inst_executed.avg.pct_of_peak_sustained_elapsed"}) {
    const auto [a, b] = std::pair(one.metrics.find(metric), other.metrics.find(metric));
    if (a && b &&
        std::abs(std::clamp(*a, 0.0, 100.0) - std::clamp(*b, 0.0, 100.0)) > kMostPointsApart)
      return false;
  }
  return true;
}

std::vector<LaunchIndexes> alike_launches(const std::deque<MeasuredLaunch>& launches) {
  std::map<decltype(configuration_key(launches[0])), std::vector<size_t>> groups_by_key;
  std::vector<LaunchIndexes> groups;
  for (uint32_t i = 0; i < launches.size(); ++i) {
    std::vector<size_t>& candidates = groups_by_key[configuration_key(launches[i])];
    const auto found = std::ranges::find_if(candidates, [&](size_t group) {
      return behave_alike(launches[groups[group][0]], launches[i]);
    });
    if (found != candidates.end()) {
      groups[*found].push_back(i);
    } else {
      candidates.push_back(groups.size());
      groups.push_back({i});
    }
  }
  return groups;
}

}  // namespace

Configurations merge_launches(const profile::Measurements& measurements) {
  const std::vector<LaunchIndexes> groups = alike_launches(measurements.launches);
  Configurations result{.ids = std::vector<uint32_t>(measurements.launches.size())};
  std::set<std::string_view> kernels;
  for (const LaunchIndexes& group : groups) {
    kernels.insert(measurements.launches[group[0]].kernel);
    Configuration merged{result.list.size(), measurements.launches[group[0]]};
    for (const uint32_t launch : group) merged.launches += measurements.launches[launch].launches;
    merged.mean.metrics = merged_metrics(measurements.launches, group);
    if (const auto mean_ns = merged.mean.metrics.find(kDurationMetric)) {
      merged.total_ns = *mean_ns * static_cast<double>(merged.launches);
    }
    result.list.push_back(std::move(merged));
  }
  std::stable_sort(result.list.begin(), result.list.end(),
                   [](const auto& a, const auto& b) { return a.total_ns > b.total_ns; });
  for (size_t i = 0; i < result.list.size(); ++i) {
    for (const uint32_t launch : groups[result.list[i].id]) result.ids[launch] = i + 1;
    result.list[i].id = i + 1;
  }
  for (const profile::SampledKernel& sampled : measurements.sampled) {
    if (!kernels.insert(sampled.kernel).second) continue;
    result.list.push_back(
        {result.list.size() + 1, {.kernel = sampled.kernel, .metrics = sampled.clocks}});
  }
  return result;
}

}  // namespace warpglass::analysis
