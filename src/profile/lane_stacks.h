#pragma once

#include <array>
#include <memory>
#include <vector>

#include "profile/call_tree.h"
#include "profile/lanes.h"

namespace warpglass::profile {

// The call stacks of a warp's lanes. As a rule a stack is just a node, whose parent is where a
// return leads. Only from a folded call onwards are the frames themselves kept.
class LaneStacks {
 public:
  explicit LaneStacks(NodeId root) { nodes_.fill(root); }

  [[nodiscard]] NodeId node(uint32_t lane) const { return nodes_[lane]; }

  // Those of `candidates` that are in `node`.
  [[nodiscard]] LaneMask lanes_in(NodeId node, LaneMask candidates) const {
    LaneMask found = 0;
    for_each_lane(candidates,
                  [&](uint32_t lane) { found |= LaneMask{nodes_[lane] == node} << lane; });
    return found;
  }

  void move(LaneMask lanes, NodeId node) {
    for_each_lane(lanes, [&](uint32_t lane) { nodes_[lane] = node; });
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

  std::array<NodeId, kWarpSize> nodes_;
  LaneMask with_frames_ = 0;
  std::unique_ptr<std::array<std::vector<Frames>, kWarpSize>> frames_;
};

}  // namespace warpglass::profile
