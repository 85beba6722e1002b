#pragma once

#include "analysis/report.h"
#include "output/sink.h"

// The text report's sections on launches as wholes.
namespace warpglass::output {

void write_launches(const analysis::Report& report, Sink& sink);
void write_lanes(const analysis::Report& report, Sink& sink);
void write_waves(const analysis::Report& report, Sink& sink);

}  // namespace warpglass::output
