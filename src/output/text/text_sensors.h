#pragma once

#include "analysis/report.h"
#include "output/sink.h"

namespace warpglass::output {

// Energy, power, temperature and clocks. Nothing if the sensors were not read.
void write_sensors(const analysis::Report& report, Sink& sink);

}  // namespace warpglass::output
