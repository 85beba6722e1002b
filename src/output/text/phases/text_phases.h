#pragma once

#include "analysis/report.h"
#include "output/sink.h"

namespace warpglass::output {

void write_phases(const analysis::Report& report, Sink& sink);

}  // namespace warpglass::output
