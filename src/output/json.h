#pragma once

#include "analysis/report.h"
#include "output/sink.h"

namespace warpglass::output {

// The report as one JSON object in ASCII, with a line for each row. See docs/report.md.
void write_json(const analysis::Report& report, Sink& sink);

}  // namespace warpglass::output
