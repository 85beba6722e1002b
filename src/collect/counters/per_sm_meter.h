#pragma once

#include "collect/counters/patching_meter.h"

namespace warpglass::collect {

// Counts the metrics that were named with kPerSmSuffix, for each launch and SM.
class PerSmMeter : public PatchingMeter {
 public:
  explicit PerSmMeter(const Target& target);

  void after(std::vector<KernelRun> runs) override;
  void tick() override {}
};

}  // namespace warpglass::collect
