#pragma once

#include "analysis/report.h"
#include "output/sink.h"

namespace warpglass::output {

// A sentence on the steps and one on the classes of work; empty without Python's stacks.
std::string model_text(const analysis::Report& report);

// The heaviest lines, operators and modules.
void write_python(const analysis::Report& report, Sink& sink);

// The highest peak whose lines are known.
void write_memory(const analysis::Report& report, Sink& sink);

}  // namespace warpglass::output
