#pragma once

#include "analysis/report.h"
#include "analysis/timeline/summary.h"
#include "output/sink.h"

// The timeline's parts of the text report. They write nothing for a profile that has none.
namespace warpglass::output {

// A space and a sentence on how busy the GPUs were, or nothing if that is not known.
std::string busy_text(const analysis::TimelineSummary& summary);

// How long it is, what ran where, and how busy the GPUs were.
void write_timeline_title(const analysis::Report& report, Sink& sink);

// The kernels, and their spread over the ranks.
void write_kernel_times(const analysis::Report& report, Sink& sink);

// GPUs, ranges, copies, unified memory, calls and graphs.
void write_timeline_tables(const analysis::Report& report, Sink& sink);

}  // namespace warpglass::output
