#include "analysis/calls/long_case.h"

#include <algorithm>

namespace warpglass::analysis {
namespace {

constexpr double kLeastWarpShare = 0.05;
constexpr double kMostLanes = 24;

// The lanes that were at hand where `node` was called: those that ran the caller, or those that
// made another of its frequent calls. A one-off call by the whole warp says nothing about a loop.
double lanes_at_hand(const TreeRow& node, const TreeRow& caller,
                     const std::vector<const TreeRow*>& siblings) {
  double lanes = caller.mean_active_lanes().value_or(0);
  for (const TreeRow* sibling : siblings) {
    if (2 * sibling->warp_calls < node.warp_calls) continue;
    lanes = std::max(lanes, sibling->lanes_per_call().value_or(0));
  }
  return lanes;
}

}  // namespace

LongCase find_long_case(const std::vector<TreeRow>& tree) {
  std::map<profile::NodeId, std::vector<const TreeRow*>> children;
  for (const TreeRow& row : tree) children[row.parent].push_back(&row);

  LongCase best;
  double best_loss = 0;
  for (const TreeRow& caller : tree) {
    const auto callees = children.find(caller.node);
    if (callees == children.end()) continue;
    for (const TreeRow* node : callees->second) {
      const double share = ratio(node->inclusive_warp_ns, tree[0].inclusive_warp_ns).value_or(0);
      const double lanes = node->lanes_per_call().value_or(profile::kWarpSize);
      if (share < kLeastWarpShare || lanes > kMostLanes) continue;
      const double at_hand = lanes_at_hand(*node, caller, callees->second);
      // The extra lane ranks by time where lanes split evenly and no call shows them together.
      const double loss = share * (1 - lanes / (at_hand + 1));
      if (loss > best_loss) {
        best = {node};
        best_loss = loss;
      }
    }
  }
  return best;
}

}  // namespace warpglass::analysis
