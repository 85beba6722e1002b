#pragma once

#include <cmath>
#include <string_view>

// How a metric is averaged over launches.
namespace warpglass::analysis {

// A count is averaged by launch; anything else is a rate or a ratio, and is weighted by time.
inline bool is_count(std::string_view metric) {
  return metric.ends_with(".sum") || metric.ends_with(".avg") || metric.ends_with(".min") ||
         metric.ends_with(".max") || metric.find('.') == metric.npos;
}

// Weighted; it stays exact while the values are equal.
struct RunningMean {
  double value = NAN;
  double weight = 0;

  void add(double next, double next_weight) {
    if (std::isnan(next)) return;
    weight += next_weight;
    value = std::isnan(value) ? next : value + (next - value) * (next_weight / weight);
  }
};

}  // namespace warpglass::analysis
