#pragma once

#include "analysis/report.h"
#include "output/sink.h"

namespace warpglass::output {

// The spread of each count that was taken for each SM. Nothing if there is none.
void write_sm_counts(const analysis::Report& report, Sink& sink);

}  // namespace warpglass::output
