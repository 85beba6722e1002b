#pragma once

#include "analysis/report.h"
#include "output/sink.h"

namespace warpglass::output {

// The sections of `record --cpu`; nothing for a profile without it.
void write_host(const analysis::Report& report, Sink& sink);

}  // namespace warpglass::output
