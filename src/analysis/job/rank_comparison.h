#pragma once

#include "analysis/python/steps.h"
#include "analysis/report.h"
#include "analysis/timeline/totals.h"

// Which rank or host of a job is slow, in which kernel and step, and what does communication cost?
namespace warpglass::analysis::job {

// The work of one step in all ranks that have it. Communication is left out, since it lasts until
// the slowest rank arrives, and so hides an imbalance.
struct StepOverRanks {
  uint32_t number = 0;
  timeline::Times work;
  const python::Step* slowest = nullptr;
};

struct RankComparison {
  explicit RankComparison(const Report& report);

  std::vector<StepOverRanks> steps;  // in order; none outside a job
  std::vector<Finding> findings;
};

}  // namespace warpglass::analysis::job
