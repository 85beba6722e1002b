#pragma once

#include "analysis/kernel_summary.h"

// By how much may times differ between two runs of one program?
namespace warpglass::analysis {

// What a launch's time can be off by, however steady it looks within a run.
constexpr double kLaunchNoiseNs = 1000;

// By how much the kernel's total time in the new run may be off by chance: three standard errors,
// from the scatter among launches of one grid and block. A single launch shows no scatter.
double chance_ns(const KernelSummary& before, const KernelSummary& after);

}  // namespace warpglass::analysis
