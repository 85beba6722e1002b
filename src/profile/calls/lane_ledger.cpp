#include "profile/calls/lane_ledger.h"

#include <algorithm>
#include <utility>

namespace warpglass::profile {

LaneTime& LaneTime::operator+=(const LaneTime& other) {
  warp_ns += other.warp_ns;
  active_ns += other.active_ns;
  finished_ns += other.finished_ns;
  path_wait_ns += other.path_wait_ns;
  never_launched_ns += other.never_launched_ns;
  return *this;
}

LaneMask VisitedNodes::insert(NodeId node, LaneMask lanes) {
  if (used_ == kMaxNodes) return lanes;
  if (++used_ > slots_.size() / 2) {
    for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(slots_.size() * 2))) {
      if (slot.node != kNoNode) slot_for(slot.node) = slot;
    }
  }
  slot_for(node) = {node, lanes};
  return 0;
}

uint64_t LaneLedger::most_active_ns() const {
  uint64_t most_ns = 0;
  for (uint32_t lane = 0; lane < kWarpSize; ++lane) most_ns = std::max(most_ns, active_ns(lane));
  return most_ns;
}

LaneTime LaneLedger::totals(LaneMask launched, uint64_t clock_ns) const {
  LaneTime time{.warp_ns = clock_ns, .never_launched_ns = count_lanes(~launched) * clock_ns};
  for_each_lane(launched, [&](uint32_t lane) {
    time.active_ns += active_ns(lane);
    time.path_wait_ns += path_wait_ns(lane);
    time.finished_ns += clock_ns - active_ns(lane) - path_wait_ns(lane);
  });
  return time;
}

}  // namespace warpglass::profile
