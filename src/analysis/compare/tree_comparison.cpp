#include "analysis/compare/tree_comparison.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace warpglass::analysis {
namespace {

struct MergedNode {
  ComparedNode row;
  std::map<std::string_view, size_t> children;
};

using FunctionNames = std::set<std::string_view>;

FunctionNames names_only_in(const KernelAnalysis& kernel, const KernelAnalysis& other) {
  FunctionNames names;
  for (const TreeRow& row : kernel.tree) names.insert(row.function->name);
  for (const TreeRow& row : other.tree) names.erase(row.function->name);
  return names;
}

// `rows` start with a new function's. Gives its name to the one old sibling that is like it.
void adopt_renamed(std::span<const TreeRow> rows, const FunctionNames& gone, MergedNode& caller,
                   const std::vector<MergedNode>& nodes) {
  FunctionNames callees;
  for (const TreeRow& row : rows.subspan(1)) {
    if (row.depth <= rows[0].depth) break;
    if (row.depth == rows[0].depth + 1) callees.insert(row.function->name);
  }
  const auto is_like = [&](const auto& sibling) {
    const auto& theirs = nodes[sibling.second].children;
    const auto shared = static_cast<size_t>(
        std::ranges::count_if(callees, [&](auto name) { return theirs.contains(name); }));
    return gone.contains(sibling.first) && shared != 0 &&
           2 * shared >= std::max(callees.size(), theirs.size());
  };
  if (std::ranges::count_if(caller.children, is_like) != 1) return;
  auto renamed = caller.children.extract(std::ranges::find_if(caller.children, is_like));
  renamed.key() = rows[0].function->name;
  caller.children.insert(std::move(renamed));
}

void merge_tree(const KernelAnalysis& kernel, size_t side, std::vector<MergedNode>& nodes,
                const FunctionNames& gone = {}, const FunctionNames& fresh = {}) {
  const auto launches = static_cast<double>(std::max<uint64_t>(kernel.totals->launches, 1));
  std::vector<size_t> path;
  for (const TreeRow& row : kernel.tree) {
    path.resize(row.depth);
    size_t node = 0;  // the roots match whatever their names
    if (row.depth > 0) {
      if (fresh.contains(row.function->name) &&
          !nodes[path.back()].children.contains(row.function->name))
        adopt_renamed(std::span(kernel.tree).subspan(&row - kernel.tree.data()), gone,
                      nodes[path.back()], nodes);
      node =
          nodes[path.back()].children.try_emplace(row.function->name, nodes.size()).first->second;
    }
    if (node == nodes.size()) nodes.emplace_back();
    path.push_back(node);
    ComparedNode& merged = nodes[node].row;
    merged.function = row.function->name;
    if (side == 0) merged.old_function = merged.function;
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
  merge_tree(new_kernel, 1, nodes, names_only_in(old_kernel, new_kernel),
             names_only_in(new_kernel, old_kernel));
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
