#pragma once

#include <array>
#include <memory>
#include <vector>

#include "profile/calls/call_tree.h"
#include "profile/calls/lanes.h"

namespace warpglass::profile {

// The call stacks of a warp's lanes. As a rule a stack is just a node, whose parent is where a
// return leads. Only from a folded call onwards are the frames themselves kept.
class LaneStacks {
 public:
  explicit LaneStacks(NodeId root) : groups_{{{root, UINT32_MAX}}} {}

  [[nodiscard]] NodeId node(uint32_t lane) const { return groups_[place_of(lane)].node; }

  // Those of `candidates` that are in `node`.
  [[nodiscard]] LaneMask lanes_in(NodeId node, LaneMask candidates) const {
    for (uint32_t at = count_; at-- > 0;) {
      if (groups_[at].node == node) return groups_[at].lanes & candidates;
    }
    return 0;
  }

  // The lanes are in one node, and there is at least one.
  void move(LaneMask lanes, NodeId node) {
    const uint32_t from = place_of(first_lane(lanes));
    const LaneMask staying = groups_[from].lanes & ~lanes;
    // Copying a group just after a store to half of it would stall the processor.
    if (staying != 0) {
      groups_[from].lanes = staying;
    } else if (from != --count_) {
      groups_[from] = groups_[count_];
    }
    for (uint32_t at = count_; at-- > 0;) {
      if (groups_[at].node != node) continue;
      groups_[at].lanes |= lanes;
      return;
    }
    groups_[count_++] = {node, lanes};
  }

  // The lanes whose way back is not the tree's.
  [[nodiscard]] LaneMask with_frames() const { return with_frames_; }
  void push_frame(LaneMask lanes, NodeId caller);
  NodeId pop_frame(uint32_t lane);

 private:
  // Run-length coded, so that plain recursion takes no memory however deep it goes.
  struct Frames {
    NodeId caller;
    uint32_t count;
  };

  struct Group {
    NodeId node;
    LaneMask lanes;
  };

  [[nodiscard]] uint32_t place_of(uint32_t lane) const {
    uint32_t at = count_ - 1;
    while ((groups_[at].lanes >> lane & 1) == 0) --at;
    return at;
  }

  // One for each node that has lanes. There are few, and the running lanes are mostly in the last.
  std::array<Group, kWarpSize> groups_;
  uint32_t count_ = 1;
  LaneMask with_frames_ = 0;
  std::unique_ptr<std::array<std::vector<Frames>, kWarpSize>> frames_;
};

}  // namespace warpglass::profile
