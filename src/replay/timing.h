#pragma once

#include "replay/stage.h"

namespace warpglass::replay {

struct TimingPlan {
  Caches caches = Caches::kWarm;
  uint32_t runs = 0;  // of each version; 0 for as many as fit in the time below, up to 30
  std::chrono::milliseconds time{300};
};

// The versions take turns, so that a change of clocks meets them all. Each turn begins with a run
// that is not timed, unless the kernel is so long that its start does not matter.
std::vector<format::RunTimes> time_versions(Stage& stage, const std::vector<Version>& versions,
                                            const TimingPlan& plan);

}  // namespace warpglass::replay
