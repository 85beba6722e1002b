#pragma once

#include "instrument/phases/loop_nest.h"
#include "instrument/phases/phase_plan.h"

namespace warpglass::instrument::phases {

// Marks the phases whose entries count the iterations of their loop: one for each copy of its body,
// or none where that is not sure.
void choose_counting_phases(const KernelGraph& graph, const Waits& waits, const LoopNest& nest,
                            std::span<PlannedPhase> phases);

}  // namespace warpglass::instrument::phases
