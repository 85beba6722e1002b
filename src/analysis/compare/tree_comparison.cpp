#include "analysis/compare/tree_comparison.h"

#include <algorithm>
#include <cmath>

namespace warpglass::analysis {
namespace {

struct MergedNode {
  ComparedNode row;
  std::map<std::string_view, size_t> children;
};

void merge_tree(const KernelAnalysis& kernel, size_t side, std::vector<MergedNode>& nodes) {
  const auto launches = static_cast<double>(std::max<uint64_t>(kernel.totals->launches, 1));
  std::vector<size_t> path;
  for (const TreeRow& row : kernel.tree) {
    path.resize(row.depth);
    size_t node = 0;  // the roots match whatever their names
    if (row.depth > 0) {
      node =
          nodes[path.back()].children.try_emplace(row.function->name, nodes.size()).first->second;
    }
    if (node == nodes.size()) nodes.emplace_back();
    path.push_back(node);
    ComparedNode& merged = nodes[node].row;
    merged.function = row.function->name;
    merged.depth = row.depth;
    NodeCost& cost =
        merged.sides[side] ? *merged.sides[side] : merged.sides[side].emplace(NodeCost());
    cost.calls += static_cast<double>(row.calls) / launches;
    cost.inclusive_warp_ns += static_cast<double>(row.inclusive_warp_ns) / launches;
    cost.exclusive_warp_ns += static_cast<double>(row.exclusive_warp_ns) / launches;
    cost.active_ns += static_cast<double>(row.active_ns) / launches;
  }
}

}  // namespace

std::vector<ComparedNode> compare_trees(const KernelAnalysis& old_kernel,
                                        const KernelAnalysis& new_kernel) {
  std::vector<MergedNode> nodes;
  merge_tree(old_kernel, 0, nodes);
  merge_tree(new_kernel, 1, nodes);
  std::vector<ComparedNode> rows;
  for (std::vector<size_t> to_visit(nodes.empty() ? 0 : 1); !to_visit.empty();) {
    const MergedNode& node = nodes[to_visit.back()];
    to_visit.pop_back();
    rows.push_back(node.row);
    for (const auto& child : node.children) to_visit.push_back(child.second);
    std::ranges::stable_sort(to_visit.end() - static_cast<int64_t>(node.children.size()),
                             to_visit.end(), {},
                             [&](size_t child) { return std::abs(nodes[child].row.growth_ns()); });
  }
  return rows;
}

}  // namespace warpglass::analysis
