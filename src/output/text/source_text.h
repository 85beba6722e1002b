#pragma once

#include "analysis/source/source_page.h"
#include "output/sink.h"

namespace warpglass::output {

// The most sampled lines of the most sampled kernels. Writes nothing if there are no samples.
void write_hot_lines(const analysis::SourcePages& pages, Sink& sink);

}  // namespace warpglass::output
