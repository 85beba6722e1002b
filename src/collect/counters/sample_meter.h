#pragma once

#include <cupti_pcsampling.h>

#include "collect/counters/meter.h"
#include "collect/counters/sample_sums.h"

namespace warpglass::collect {

// Samples where warps stand, and why. It must be made with its context: CUPTI gives no samples of
// code that was loaded earlier. Nor can it then share the process with the range profiler.
class SampleMeter : public Meter {
 public:
  SampleMeter(Target target, SampledCubins& cubins);

  void before(Call call) override;
  void after(std::vector<KernelRun> runs) override;
  void tick() override { sums_.write_if_due(); }
  void pause() override;
  void release() override;
  void close() override;

 private:
  // Room for CUPTI's records.
  struct Buffer {
    void allocate(size_t reasons);

    CUpti_PCSamplingData data{};
    std::vector<CUpti_PCSamplingPCData> places;
    std::vector<CUpti_PCSamplingStallReason> stalls;
  };

  std::vector<uint32_t> list_reasons();
  void configure(std::vector<uint32_t> reasons);
  void read_clocks();
  // Adds to `places`, and gives how many samples were dropped.
  uint64_t fetch(std::vector<SampledPlace>& places);

  Target target_;
  SampleSums sums_;
  std::map<uint32_t, std::string> reasons_;  // by CUPTI's index
  Buffer cupti_buffer_;
  Buffer fetched_;
  std::optional<cuda::GpuSensors> sensors_;  // none without NVML
  std::chrono::steady_clock::time_point clocks_read_;
  bool enabled_ = true;
  bool running_ = false;
};

}  // namespace warpglass::collect
