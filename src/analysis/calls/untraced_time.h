#pragma once

#include "analysis/calls/kernel_analysis.h"
#include "analysis/report.h"

// How much did tracing slow a kernel?
namespace warpglass::analysis {

// The time of the kernel's traced launches in another run or replay of the same profile. It is
// unknown unless that has just as many launches of it, since their lengths may differ widely.
std::optional<uint64_t> untraced_ns(const Report& report, const KernelAnalysis& kernel);

}  // namespace warpglass::analysis
