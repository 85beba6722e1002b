#pragma once

#include "collect/core/launch_call.h"
#include "collect/memory/region.h"
#include "format/limiter/limiter_records.h"
#include "instrument/experiments/versions.h"

namespace warpglass::collect::limiter {

struct Experiment {
  const LaunchCall& launch;
  CUfunction function;
  ByteView cubin;
  const instrument::limiter::Versions& versions;
  std::vector<Region> regions;  // all that the program is known to have
};

// Times the versions on the launch's own arguments and stream, and leaves device memory as it was.
// No other work may run or start meanwhile. Throws Error with the reason if it cannot be done.
void run_experiment(Experiment experiment, format::LimiterRun& run);

}  // namespace warpglass::collect::limiter
