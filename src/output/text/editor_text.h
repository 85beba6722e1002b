#pragma once

#include "analysis/report.h"
#include "output/sink.h"

namespace warpglass::output {

// The changes that are worth making and the other findings, one on a line, as compilers write
// theirs: "FILE:LINE: message". Where no line is known, the profile stands for the file.
void write_for_editor(const analysis::Report& report, Sink& sink);

}  // namespace warpglass::output
