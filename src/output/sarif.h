#pragma once

#include "analysis/report.h"
#include "output/sink.h"

namespace warpglass::output {

// The losses, the advice and the remarks as a log of SARIF 2.1.0. A file below the current folder
// gets a relative path, which is what a code review needs.
void write_sarif(const analysis::Report& report, Sink& sink);

}  // namespace warpglass::output
