#pragma once

#include "analysis/report.h"
#include "output/sink.h"

namespace warpglass::output {

// The limiter experiment's times, and what was declined. The findings say what the times mean.
void write_limiter(const analysis::Report& report, Sink& sink);

}  // namespace warpglass::output
