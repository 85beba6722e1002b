#pragma once

#include "analysis/advice/findings.h"
#include "analysis/probes/probe_sums.h"

// What do the shipped probes' figures say is worth trying?
namespace warpglass::analysis {

// They are known by the names of their files and figures. The largest wastes come first, each
// weighed by its kernel's share of the program.
std::vector<Finding> find_probe_cures(const std::vector<ProbeSums>& all);

}  // namespace warpglass::analysis
