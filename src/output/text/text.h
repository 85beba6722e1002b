#pragma once

#include "analysis/report.h"
#include "output/sink.h"

namespace warpglass::output {

// The report for a person: about 100 columns wide, and of bounded length.
void write_text(const analysis::Report& report, Sink& sink);

}  // namespace warpglass::output
