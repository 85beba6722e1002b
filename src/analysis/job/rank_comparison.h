#pragma once

#include "analysis/report.h"

// Which rank or host of a job is slow, in which kernel and step, and what does communication cost?
namespace warpglass::analysis::job {

std::vector<Finding> compare_ranks(const Report& report);

}  // namespace warpglass::analysis::job
