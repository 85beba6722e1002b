#pragma once

#include "analysis/report.h"
#include "profile/limiter/limiter_runs.h"

// Which half of a kernel takes its time: the accesses to device memory, or the arithmetic?
namespace warpglass::analysis {

enum class Limit : uint8_t { kDeclined, kMemory, kMath, kBalanced, kLatency, kNeither };

Limit limit_of(const format::LimiterRun& run);
std::string_view limit_name(Limit limit);

struct LimiterRow {
  const profile::LimiterRuns::Run* run;
  uint32_t pid;
  std::string kernel;
  Limit limit;
  std::string text;  // what the times mean, or why there are none
};

struct LimiterReport {
  explicit LimiterReport(const Report& report);

  std::vector<LimiterRow> rows;  // the longest kernels first, and the declined last
  std::vector<Finding> findings;
};

}  // namespace warpglass::analysis
