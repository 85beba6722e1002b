#pragma once

#include <map>

#include "collect/live/gpu_sampler.h"

namespace warpglass::collect {

// Samples the counters of each GPU on which the process has a context, beside the timeline. Nothing
// is serialised or replayed. The call that makes a GPU's first context waits for its sampler.
class LiveRecorder : public timeline::SideRecorder {
 public:
  static constexpr uint64_t kDefaultIntervalNs = 200'000;

  // An interval of 0 is the default.
  LiveRecorder(timeline::Output& output, uint64_t interval_ns)
      : output_(output), interval_ns_(interval_ns != 0 ? interval_ns : kDefaultIntervalNs) {}

  [[nodiscard]] std::string_view subject() const override { return "live counters"; }
  void start() override;
  void stop() override;
  void on_context(CUcontext context, uint32_t gpu) override;
  void on_context_ending(CUcontext context) override;

 private:
  void start_samplers();

  timeline::Output& output_;
  uint64_t interval_ns_;
  bool is_recording_ = false;
  std::optional<WorkerPool> pool_;
  std::map<CUcontext, uint32_t> contexts_;  // with their GPUs
  std::map<uint32_t, GpuSampler> samplers_;
};

}  // namespace warpglass::collect
