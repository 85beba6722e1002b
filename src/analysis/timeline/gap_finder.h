#pragma once

#include <memory>

#include "analysis/timeline/gpu_use.h"

namespace warpglass::analysis::timeline {

// All kernels of a process on a GPU, by that GPU and the process's file.
using KernelsOnGpus = std::map<std::pair<uint32_t, uint32_t>, Times>;

// Walks the work of each GPU, and finds the causes of its gaps. What is start-up depends on how
// many kernels are still to come. Unless it is told that, it takes the rest of the run to be like
// what has been read.
class GpuUseFinder {
 public:
  explicit GpuUseFinder(KernelsOnGpus known);
  ~GpuUseFinder();

  // `progress` is the part of all records that has been read.
  void add_stretch(const Timeline& timeline, double progress);
  // After the last stretch: the true numbers, if a guess of them has made a difference.
  [[nodiscard]] std::optional<KernelsOnGpus> correction() const;
  GpuUses finish();

  // The long gaps that the recording has a part in, for the times of steps.
  struct Delay : Instance {
    uint64_t recording_ns = 0;
  };
  std::vector<Delay> delays;

 private:
  class GapFinder;

  KernelsOnGpus known_;
  GpuUses uses_;
  std::map<uint32_t, std::unique_ptr<GapFinder>> by_gpu_;
};

}  // namespace warpglass::analysis::timeline
