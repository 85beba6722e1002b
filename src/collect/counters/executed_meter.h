#pragma once

#include "collect/counters/patching_meter.h"
#include "collect/counters/sample_sums.h"

namespace warpglass::collect {

// Counts how often each instruction runs.
class ExecutedMeter : public PatchingMeter {
 public:
  ExecutedMeter(Target target, SampledCubins& cubins);

  void after(std::vector<KernelRun> runs) override;
  void tick() override { sums_.write_if_due(); }
  void release() override;

 private:
  SampleSums sums_;
};

}  // namespace warpglass::collect
