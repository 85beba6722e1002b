#pragma once

#include <functional>

#include "instrument/calls/stamp.h"
#include "instrument/phases/phase_plan.h"

namespace warpglass::instrument::phases {

// What the rest of the kernel leaves to stamps. Places are steps.
struct RoomForStamps {
  std::vector<binary::UniformRegister> registers;
  std::set<uint32_t> other_probes;  // those of calls and exits
  std::function<unsigned(uint32_t step)> spills_at;
};

// Gives stamps to most phases of the innermost loops that multiply. The lanes of a warp share a
// stamp, and in such a loop they stay together. By the step of a phase's entry.
std::map<uint32_t, SiteStamps> plan_stamps(const KernelGraph& graph,
                                           const std::vector<PlannedPhase>& phases,
                                           const RoomForStamps& room);

}  // namespace warpglass::instrument::phases
