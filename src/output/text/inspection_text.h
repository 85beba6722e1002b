#pragma once

#include "analysis/inspect/inspection.h"
#include "output/sink.h"

namespace warpglass::output {

// A line for each kernel, then their call graphs.
void write_inspection(const analysis::Inspection& inspection, Sink& sink);

}  // namespace warpglass::output
