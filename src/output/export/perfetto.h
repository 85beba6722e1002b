#pragma once

#include "analysis/calls/timeline_cut.h"
#include "analysis/report.h"
#include "output/export/perfetto_packets.h"

namespace warpglass::output {

// A track with a slice for each note, at `time_ns`.
void write_perfetto_notes(const std::vector<std::string>& notes, uint64_t time_ns,
                          PerfettoPackets::Id parent, PerfettoPackets& packets);

// Under `root`, a slice for each of `launches`, and one for each call of each thread in the cut.
void write_perfetto_calls(const analysis::Report& report, const analysis::TimelineCut& cut,
                          const std::vector<const profile::TracedLaunch*>& launches,
                          PerfettoPackets::Id root, PerfettoPackets& packets);

}  // namespace warpglass::output
