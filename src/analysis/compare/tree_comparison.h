#pragma once

#include <array>

#include "analysis/calls/kernel_analysis.h"

namespace warpglass::analysis {

// For one launch on average.
struct NodeCost {
  double calls = 0;
  double inclusive_warp_ns = 0;
  double exclusive_warp_ns = 0;
  double active_ns = 0;

  [[nodiscard]] std::optional<double> mean_active_lanes() const {
    return exclusive_warp_ns > 0 ? std::optional(active_ns / exclusive_warp_ns) : std::nullopt;
  }
};

struct ComparedNode {
  std::string_view function;      // its new name, if it has one
  std::string_view old_function;  // empty if it is new
  uint32_t depth = 0;
  std::array<std::optional<NodeCost>, 2> sides;  // the old and the new

  [[nodiscard]] double growth_ns() const {
    return sides[1].value_or(NodeCost()).inclusive_warp_ns -
           sides[0].value_or(NodeCost()).inclusive_warp_ns;
  }
};

// Nodes are matched by the names of the functions on their paths, since call sites move with each
// edit. A function that is new takes the place of one that is gone, if they share half of their
// callees. The rows go depth first, and of siblings the one that changed most comes first.
std::vector<ComparedNode> compare_trees(const KernelAnalysis& old_kernel,
                                        const KernelAnalysis& new_kernel);

}  // namespace warpglass::analysis
