#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "analysis/report.h"

// What a profile knows of one kernel, for one launch on average, in the form that `diff` compares.
namespace warpglass::analysis {

// Only times that were taken in the same way are alike.
enum class Timing : uint8_t { kNone, kTraced, kCounted, kNsightCompute, kTimeline };

using MetricMeans = std::map<std::string_view, double>;

// It points into the report. A kernel may have thousands of metrics, and a profile thousands of
// kernels, so the metrics are summed up only when they are asked for.
struct KernelSummary {
  using Shape = std::array<std::array<uint32_t, 3>, 2>;  // the grid and the block

  std::string name;
  uint64_t launches = 0;
  size_t ranks = 1;
  Timing timing = Timing::kNone;
  std::optional<double> mean_ns;
  std::map<Shape, std::vector<float>> launch_ns;  // in the order in which they ran, where known
  std::set<std::string> devices;                  // their names, where they are known
  uint32_t arch = 0;
  std::string verdict;  // of the configuration that takes the most time; empty if there is none
  std::vector<const Diagnosis*> diagnoses;
  const SourcePage* samples = nullptr;
  const KernelAnalysis* traced = nullptr;

  // The counters, the verdict's figures and the shares of the sampled stalls.
  [[nodiscard]] MetricMeans metrics() const;
  [[nodiscard]] std::optional<double> counter(std::string_view metric) const;
  [[nodiscard]] double total_ns() const {
    return mean_ns.value_or(0) * static_cast<double>(launches);
  }
};

// The names under which the verdict's three numbers stand among the metrics.
constexpr const char* kDramFigure = "verdict.dram_pct";
constexpr const char* kSmFigure = "verdict.sm_pct";
constexpr const char* kOccupancyFigure = "verdict.occupancy_pct";

// By name. A timeline's times are the truest, and are taken unless `other`, with which they will be
// compared, has no timeline and this report has other times too.
std::vector<KernelSummary> summarize_kernels(const Report& report, const Report& other);

}  // namespace warpglass::analysis
