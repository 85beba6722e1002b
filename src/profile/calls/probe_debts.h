#pragma once

#include <algorithm>
#include <unordered_map>

#include "profile/calls/call_tree.h"

namespace warpglass::profile {

// Takes the probes' cost out of intervals that a coarse timer measured.
//
// A timer that steps by 1 us reads most short intervals as 0, and the others as a whole step. Their
// sum is right, but an interval of 0 has no time from which to take its probe's cost. That cost is
// therefore owed, and is taken from the next intervals that end at the same site in the same
// calling context, in any warp. A fine timer never stands still for a probe, so nothing is owed.
class ProbeDebts {
 public:
  // `find_place` gives the node and the site, and is called only if they matter.
  template <typename FindPlace>
  uint64_t without_cost(uint64_t elapsed_ns, uint64_t cost_ns, FindPlace find_place) {
    if (elapsed_ns < cost_ns) {
      // Any other shortfall is the calibration's error, which later intervals should not pay for.
      if (elapsed_ns == 0 || cost_ns > kCoarseStepNs)
        owe(key_of(find_place()), cost_ns - elapsed_ns);
      return 0;
    }
    if (owed_ns_.empty()) [[likely]] {
      return elapsed_ns - cost_ns;
    }
    return pay(key_of(find_place()), elapsed_ns - cost_ns);
  }

  // Did the timer stand still for longer than a fine one can?
  [[nodiscard]] bool saw_coarse_timer() const { return saw_coarse_timer_; }

 private:
  static constexpr uint64_t kCoarseStepNs = 1000;
  static constexpr uint64_t kFineStepsNs = 100;  // about three of an H100's

  static uint64_t key_of(std::pair<NodeId, uint32_t> place) {
    return uint64_t{place.first} << 32 | place.second;
  }

  void owe(uint64_t key, uint64_t ns) {
    saw_coarse_timer_ = saw_coarse_timer_ || ns > kFineStepsNs;
    if (!saw_coarse_timer_) return;
    if (owed_ns_.size() < CallTree::kMaxNodes || owed_ns_.contains(key)) owed_ns_[key] += ns;
  }

  uint64_t pay(uint64_t key, uint64_t available_ns) {
    const auto debt = owed_ns_.find(key);
    if (debt == owed_ns_.end()) return available_ns;
    const uint64_t paid_ns = std::min(debt->second, available_ns);
    debt->second -= paid_ns;
    return available_ns - paid_ns;
  }

  std::unordered_map<uint64_t, uint64_t> owed_ns_;
  bool saw_coarse_timer_ = false;
};

}  // namespace warpglass::profile
