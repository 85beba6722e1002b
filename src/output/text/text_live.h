#pragma once

#include "analysis/report.h"
#include "output/sink.h"

namespace warpglass::output {

// How many launches the live counters could judge, and the kernels that lack a verdict.
void write_live_coverage(const analysis::Report& report, Sink& sink);

}  // namespace warpglass::output
