#include "profile/calls/lane_stacks.h"

namespace warpglass::profile {

void LaneStacks::push_frame(LaneMask lanes, NodeId caller) {
  if (!frames_) frames_ = std::make_unique<std::array<std::vector<Frames>, kWarpSize>>();
  with_frames_ |= lanes;
  for_each_lane(lanes, [&](uint32_t lane) {
    std::vector<Frames>& stack = (*frames_)[lane];
    if (stack.empty() || stack.back().caller != caller) stack.push_back({caller, 0});
    ++stack.back().count;
  });
}

NodeId LaneStacks::pop_frame(uint32_t lane) {
  std::vector<Frames>& stack = (*frames_)[lane];
  const NodeId caller = stack.back().caller;
  if (--stack.back().count == 0) stack.pop_back();
  if (stack.empty()) with_frames_ &= ~(LaneMask{1} << lane);
  return caller;
}

}  // namespace warpglass::profile
