#pragma once

#include "analysis/calls/ranges.h"
#include "analysis/phases/warp_sample.h"
#include "output/export/perfetto_packets.h"

namespace warpglass::output {

using WarpTracks =
    std::map<std::pair<uint32_t, uint32_t>, PerfettoPackets::Id>;  // by block and warp

// An arrow between two marks for each handoff that lies in the window and whose warps have tracks.
void write_perfetto_handoffs(const std::vector<analysis::Handoff>& handoffs,
                             const WarpTracks& warps, const analysis::Range& window,
                             PerfettoPackets& packets);

}  // namespace warpglass::output
