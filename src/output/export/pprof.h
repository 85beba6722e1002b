#pragma once

#include "analysis/report.h"
#include "output/sink.h"

namespace warpglass::output {

// pprof's profile.proto in gzip, with one sample for each calling context.
void write_pprof(const analysis::Report& report, const std::vector<std::string>& notes, Sink& sink);

}  // namespace warpglass::output
