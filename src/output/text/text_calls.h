#pragma once

#include "analysis/calls/kernel_analysis.h"
#include "output/sink.h"

// The text report's two views of a kernel's calls.
namespace warpglass::output {

void write_call_tree(const analysis::KernelAnalysis& kernel, Sink& sink);
void write_function_list(const analysis::KernelAnalysis& kernel, Sink& sink);

}  // namespace warpglass::output
