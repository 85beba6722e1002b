#pragma once

#include <functional>

#include "profile/live/activity.h"

namespace warpglass::profile::live {

// A kernel's launch, a copy or a memset.
struct Work {
  static constexpr uint32_t kNoKernel = UINT32_MAX;

  uint64_t start_ns = 0;
  uint64_t end_ns = 0;
  uint32_t kernel = kNoKernel;  // the same for launches that are alike
  uint32_t number = 0;          // of the launch, in its process
  double dram_share = 1;        // of the peak, that a copy or a memset takes
};

// What the samples say of one launch.
struct LaunchShare {
  Work work;
  Activity own;            // from samples that saw only it, and launches like it before and after
  Activity beside_others;  // of the whole GPU, while other work ran at the same time
  // In samples that also hold other work before or after it, or that were skipped.
  double with_neighbours_ns = 0;
};

// Gives the samples of one GPU to its launches. The counters are the whole GPU's, so a sample is
// used only if all that it saw is one kernel's, but for transfers too slow to show. Events are
// counts, so the idle part of a sample does no harm. It holds only the work that is under way.
class Attribution {
 public:
  using Visitor = std::function<void(const LaunchShare&)>;

  // The visitor is shown each launch once.
  Attribution(std::vector<Work> work, Visitor visitor);

  // In the order of time.
  void add(const format::LiveSample& sample);
  // One that has no counts. It is of no more use to a launch than one that it shares.
  void skip(const format::LiveSample& sample);
  void finish() { retire(UINT64_MAX); }

 private:
  // Ends the work that is over by then, begun or not.
  void retire(uint64_t time_ns);
  void move_to(const format::LiveSample& sample);

  std::vector<Work> work_;
  Visitor visitor_;
  size_t next_ = 0;
  std::vector<LaunchShare> under_way_;  // by start
};

}  // namespace warpglass::profile::live
