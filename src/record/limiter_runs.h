#pragma once

#include "record/runs.h"

namespace warpglass::record {

// Runs the program once to capture its launches, and then the limiter experiment on each of those.
// Gives whether another run of the program may follow.
bool run_for_limiter(ProgramRuns& runs, format::Settings settings, uint32_t most_mib);

}  // namespace warpglass::record
