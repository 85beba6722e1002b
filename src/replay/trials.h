#pragma once

#include "instrument/experiments/costs.h"
#include "replay/output_check.h"

namespace warpglass::replay {

// Times changed versions of a captured launch beside the launch itself, to learn what cures would
// gain. docs/reference/explain.md describes each. It begins no trial after the deadline, or after
// one that has faulted or hung. `code` is null if the kernel's code could not be analysed.
void run_trials(Stage& stage, OutputCheck& check, instrument::limiter::CostRemover* code,
                std::chrono::steady_clock::time_point deadline,
                const std::function<void(const format::Trial&)>& take);

}  // namespace warpglass::replay
