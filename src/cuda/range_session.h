#pragma once

#include <cupti_range_profiler.h>

#include "cuda/metric_catalog.h"

namespace warpglass::cuda {

// CUPTI's range profiler on one context, which must be current in each call. From the first start()
// to its end it holds the GPU's counters, which no other session or process can use meanwhile.
class RangeSession {
 public:
  struct Options {
    CUpti_ProfilerRange ranges = CUPTI_AutoRange;  // one for each kernel, or as pushed
    CUpti_ProfilerReplayMode replay = CUPTI_UserReplay;
    size_t capacity = 1;  // ranges
    uint32_t first_pass = 0;
    ByteView earlier_passes;  // their image, if there were any
  };

  RangeSession(CUcontext context, const MetricNames& names, Bytes configuration,
               const Options& options);
  RangeSession(const RangeSession&) = delete;
  RangeSession& operator=(const RangeSession&) = delete;

  void start();
  // Unless CUPTI replays the kernels, this ends a pass.
  void stop();
  void push_range();
  void pop_range();
  // Brings what was counted into the image, and gives the number of its ranges.
  size_t decode();
  void clear();

  [[nodiscard]] ByteView image() const { return image_; }

 private:
  Bytes configuration_;
  Bytes image_;
  std::shared_ptr<CUpti_RangeProfiler_Object> profiler_;  // last, since it uses the two above
  bool needs_outer_range_;  // CUPTI 12 measures kernels only inside one
};

size_t count_ranges(ByteView image);

}  // namespace warpglass::cuda
