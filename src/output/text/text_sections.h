#pragma once

#include "analysis/report.h"
#include "output/sink.h"

namespace warpglass::output {

// The sections and the roofline of the kernels that took longest, side by side, and the metrics
// that no rule reads.
void write_sections(const analysis::Report& report, Sink& sink);

}  // namespace warpglass::output
