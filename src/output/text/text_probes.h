#pragma once

#include "analysis/report.h"
#include "output/sink.h"

namespace warpglass::output {

// A section for each probe and kernel, with the lines that count the most.
void write_probes(const analysis::Report& report, Sink& sink);

}  // namespace warpglass::output
