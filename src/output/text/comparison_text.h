#pragma once

#include "analysis/compare/comparison.h"
#include "output/sink.h"

namespace warpglass::output {

// The notes, the kernels side by side, and the counters and calls of those that changed most.
void write_comparison(const analysis::Comparison& comparison, Sink& sink);

// "+12.3%", or "-" if it is not known.
std::string change_text(std::optional<double> percent);

}  // namespace warpglass::output
