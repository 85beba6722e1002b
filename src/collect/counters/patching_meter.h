#pragma once

#include <cupti_sass_metrics.h>

#include <span>

#include "collect/counters/meter.h"
#include "cuda/metric_catalog.h"

namespace warpglass::collect {

// Counts by CUPTI's SASS metrics. CUPTI patches the code for that, which makes kernels tens of
// times slower, so nothing else is measured in the same run.
class PatchingMeter : public Meter {
 public:
  void before(Call call) override;
  void pause() override;
  void release() override;

 protected:
  // For each metric, its value or else those of the SMs in their order.
  using Counts = std::span<const CUpti_SassMetrics_InstanceValue>;

  PatchingMeter(Target target, cuda::MetricNames names,
                CUpti_SassMetrics_OutputGranularity granularity)
      : target_(std::move(target)), names_(std::move(names)), granularity_(granularity) {}

  // Shows each instruction that was counted since the last time. Throws Error if there is none.
  void fetch(const std::function<void(const CUpti_SassMetrics_Data&, Counts)>& visit) const;
  [[nodiscard]] const std::string& name_of(uint64_t metric) const;

  Target target_;

 private:
  void configure();

  cuda::MetricNames names_;
  CUpti_SassMetrics_OutputGranularity granularity_;
  std::map<uint64_t, std::string> names_by_id_;
  bool configured_ = false;
  bool running_ = false;
};

}  // namespace warpglass::collect
