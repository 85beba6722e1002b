#pragma once

#include "profile/counters/measurements.h"
#include "profile/live/attribution.h"
#include "profile/timeline/timeline.h"

namespace warpglass::profile::live {

// A launch is judged if this much of its time is in samples of its own, and a kernel if those of
// its launches add up to this much of an interval.
constexpr double kLeastOwnShare = 2.0 / 3;
constexpr double kFewestIntervals = 0.5;

// The launches of one kernel with one grid and block on one GPU, and what became of them.
struct LiveKernel {
  uint32_t gpu = 0;
  uint32_t file = 0;  // of its first launch, in Profile::processes
  timeline::NameId name = 0;
  const timeline::Detail* detail = nullptr;
  uint64_t total_ns = 0;
  uint64_t judged = 0;  // these four count launches
  uint64_t overlapped = 0;
  uint64_t too_short = 0;
  uint64_t unsampled = 0;
  double sampled_ns = 0;  // of those that were judged
  Gauges beside_others;   // the whole GPU's, while the overlapped ones ran

  [[nodiscard]] uint64_t launches() const { return judged + overlapped + too_short + unsampled; }
};

// Sums the launches of one GPU by kernel, keeping those apart that behave differently.
class LiveKernels {
 public:
  LiveKernels(const timeline::Timeline& timeline, uint32_t gpu, const format::LiveSetUp& set_up)
      : timeline_(timeline), gpu_(gpu), set_up_(set_up), gauges_(set_up.metrics) {}

  // Adds what these processes did on the GPU.
  std::vector<Work> list_work(const std::vector<const timeline::Process*>& processes);
  void add(const LaunchShare& launch);
  void finish(std::vector<LiveKernel>& kernels, Measurements& measurements);

 private:
  struct Alike {
    Gauges first;
    uint32_t first_number = 0;
    uint64_t launches = 0;
    uint64_t total_ns = 0;
    Activity activity;
  };
  struct Sums {
    LiveKernel kernel;
    std::vector<Alike> groups;
    Activity beside_others;
  };

  [[nodiscard]] double dram_share_of(const timeline::Interval& transfer) const;
  [[nodiscard]] MeasuredLaunch as_measured(const LiveKernel& kernel, const Alike& group) const;

  const timeline::Timeline& timeline_;
  uint32_t gpu_;
  const format::LiveSetUp& set_up_;
  GaugeReader gauges_;
  std::vector<Sums> sums_;  // by Work::kernel
};

}  // namespace warpglass::profile::live
