#pragma once

#include "analysis/report.h"
#include "output/sink.h"

namespace warpglass::output {

// One line for each measured kernel, and then the verdict and cures of those that took longest.
// A sentence, after a space; empty if the floor is not known.
std::string floor_text(const analysis::Diagnosis& diagnosis);

void write_verdicts(const analysis::Report& report, Sink& sink);

// "62%", or "62%+" for a lower bound.
std::string percent_cell(std::optional<double> percent, bool may_be_low = false);

}  // namespace warpglass::output
