#pragma once

#include "analysis/timeline/interval_cut.h"
#include "output/export/perfetto_packets.h"

namespace warpglass::output {

// Under `root`, a slice for each interval of the cut, a flow from each call to its work, and a
// counter track for each series.
void write_perfetto_timeline(const analysis::timeline::IntervalCut& cut, PerfettoPackets::Id root,
                             PerfettoPackets& packets);

}  // namespace warpglass::output
