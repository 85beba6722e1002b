#pragma once

#include "analysis/report.h"
#include "format/replay/records.h"
#include "output/sink.h"

namespace warpglass::output {

// All that `warpglass replay` prints.
void write_replay(const format::ReplayReport& report, Sink& sink);
// What its reader should know besides the tables.
std::vector<std::string> replay_notes(const format::ReplayReport& report);

// The section of a profile's report.
void write_replays(const analysis::Report& report, Sink& sink);

}  // namespace warpglass::output
