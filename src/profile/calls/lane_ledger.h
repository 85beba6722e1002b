#pragma once

#include <array>
#include <utility>
#include <vector>

#include "profile/calls/call_tree.h"
#include "profile/calls/lanes.h"

namespace warpglass::profile {

// Where the 32 lanes' share of some warps' time went. The four parts add up to 32 times warp_ns.
struct LaneTime {
  uint64_t warp_ns = 0;
  uint64_t active_ns = 0;
  uint64_t finished_ns = 0;
  uint64_t path_wait_ns = 0;
  uint64_t never_launched_ns = 0;

  LaneTime& operator+=(const LaneTime& other);
};

// Which lanes of a warp have been in which nodes: a small hash table, since a tree may be large
// and thousands of warps are alive at once.
class VisitedNodes {
 public:
  // Gives those of `lanes` that had been there. Once the table is full, a new node counts as
  // visited by all: a warp that sees so many is far past its one-off calls.
  LaneMask visit(NodeId node, LaneMask lanes) {
    Slot& slot = slot_for(node);
    if (slot.node != node) return insert(node, lanes);
    const LaneMask before = slot.lanes;
    slot.lanes |= lanes;
    return before & lanes;
  }

 private:
  struct Slot {
    NodeId node = kNoNode;
    LaneMask lanes = 0;
  };
  static constexpr uint32_t kMaxNodes = 1024;

  Slot& slot_for(NodeId node) {
    const size_t last = slots_.size() - 1;
    size_t at = node & last;
    while (slots_[at].node != node && slots_[at].node != kNoNode) at = (at + 1) & last;
    return slots_[at];
  }
  LaneMask insert(NodeId node, LaneMask lanes);

  std::vector<Slot> slots_ = std::vector<Slot>(16);  // a power of two, at most half full
  uint32_t used_ = 0;
};

// A sum for each lane. Additions to the same lanes in a row, which most are, cost as one.
class LaneSums {
 public:
  void add(LaneMask lanes, uint64_t amount) {
    if (lanes != pending_lanes_) {
      const uint64_t pending = std::exchange(pending_, 0);
      for_each_lane(std::exchange(pending_lanes_, lanes),
                    [&](uint32_t lane) { sums_[lane] += pending; });
    }
    pending_ += amount;
  }

  uint64_t operator[](uint32_t lane) const {
    return sums_[lane] + pending_ * (pending_lanes_ >> lane & 1);
  }

 private:
  LaneMask pending_lanes_ = 0;
  uint64_t pending_ = 0;
  std::array<uint64_t, kWarpSize> sums_{};
};

// Decides why each lane of one warp waited.
//
// A thread that has finished seldom exits at once: the compiler parks it where the warp's paths
// meet again. So the cause of a wait shows only afterwards. If the lane calls again, it was waiting
// for another path; if it exits, it had finished. A lane that sat out a loop and then makes a call
// for the first time may only be in the epilogue, so that wait stays tentative until the lane
// repeats a call.
class LaneLedger {
 public:
  // Once for each step of the warp's clock.
  void add_active(LaneMask lanes, uint64_t duration_ns) {
    active_ns_.add(lanes, duration_ns);
    may_have_waited_ |= ~lanes;
  }

  // `callers` entered `node` at `clock_ns`, while `bystanders` did not.
  void add_call(LaneMask callers, LaneMask bystanders, NodeId node, bool recursive,
                uint64_t clock_ns) {
    // Recursion is a loop too, though each level has a node of its own.
    const LaneMask repeaters = recursive ? callers : visited_.visit(node, callers);
    const LaneMask undecided = callers & sat_out_loop_ & ~repeaters;
    for_each_lane((callers & may_have_waited_) | (repeaters & tentative_), [&](uint32_t index) {
      Waits& waits = waits_[index];
      const uint64_t waited_ns = clock_ns - active_ns_[index];
      const uint64_t fresh_ns = waited_ns - std::exchange(waits.at_last_call_ns, waited_ns);
      if ((repeaters >> index & 1) != 0) {
        waits.for_paths_ns = waited_ns;  // everything so far, the tentative part included
      } else if ((undecided >> index & 1) == 0) {
        waits.for_paths_ns += fresh_ns;
      }
    });
    may_have_waited_ &= ~callers;
    tentative_ = (tentative_ | undecided) & ~repeaters;
    sat_out_loop_ &= ~callers;
    if (repeaters != 0) sat_out_loop_ |= bystanders;
  }

  void count_calls(LaneMask callers, uint32_t calls) { calls_.add(callers, calls); }

  [[nodiscard]] uint64_t active_ns(uint32_t lane) const { return active_ns_[lane]; }
  [[nodiscard]] uint64_t path_wait_ns(uint32_t lane) const { return waits_[lane].for_paths_ns; }
  [[nodiscard]] uint64_t calls(uint32_t lane) const { return calls_[lane]; }
  [[nodiscard]] uint64_t most_active_ns() const;
  // For a warp that ended at `clock_ns`.
  [[nodiscard]] LaneTime totals(LaneMask launched, uint64_t clock_ns) const;

 private:
  struct Waits {
    uint64_t at_last_call_ns = 0;
    uint64_t for_paths_ns = 0;
  };

  LaneSums active_ns_;
  LaneSums calls_;
  std::array<Waits, kWarpSize> waits_{};
  // A call changes the waits of no other lanes than these two kinds.
  LaneMask may_have_waited_ = 0;  // since their last call
  LaneMask tentative_ = 0;
  LaneMask sat_out_loop_ = 0;  // others have repeated a call since these lanes' last one
  VisitedNodes visited_;
};

}  // namespace warpglass::profile
