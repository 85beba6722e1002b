#pragma once

#include <memory>

#include "analysis/timeline/gpu_use.h"

namespace warpglass::analysis::timeline {

// Walks the work of each GPU, and finds the causes of its gaps.
class GpuUseFinder {
 public:
  GpuUseFinder();
  ~GpuUseFinder();

  // `progress` is the part of all records that has been read.
  void add_stretch(const Timeline& timeline, double progress);
  GpuUses finish();

  // The long gaps that the recording has a part in, for the times of steps.
  struct Delay : Instance {
    uint64_t recording_ns = 0;
  };
  std::vector<Delay> delays;

 private:
  class GapFinder;

  GpuUses uses_;
  std::map<uint32_t, std::unique_ptr<GapFinder>> by_gpu_;
};

}  // namespace warpglass::analysis::timeline
