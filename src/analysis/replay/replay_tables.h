#pragma once

#include "analysis/table.h"
#include "format/replay/records.h"

namespace warpglass::analysis {

// "equal", "varies", "faulted".
std::string_view outcome_name(format::Outcome outcome);
// What became of a replay, as a clause: "its output is the program's".
std::string outcome_text(const format::Replay& replay);

// The original's time over the edited version's; nothing unless both were timed.
std::optional<double> speedup_of(const format::ReplayReport& report);
// Those of `replay --json`. They refer to the report.
std::vector<Table> tables_of(const format::ReplayReport& report);

}  // namespace warpglass::analysis
