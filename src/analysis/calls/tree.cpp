#include "analysis/calls/tree.h"

#include <algorithm>

namespace warpglass::analysis {
namespace {

using profile::NodeId;

TreeRow row_without_children(const profile::Code& code, const profile::Node& node, NodeId id) {
  return {{.calls = node.calls,
           .warp_calls = node.warp_calls,
           .inclusive_ns = node.thread_ns,
           .exclusive_ns = node.thread_ns,
           .active_ns = node.active_ns,
           .inclusive_warp_ns = node.warp_ns,
           .exclusive_warp_ns = node.warp_ns,
           .probe_ns = node.probe_ns},
          id,
          node.parent,
          node.depth,
          node.recursive,
          node.function,
          &code.function(node.function),
          node.call_site == profile::kNoCallSite ? nullptr : &code.call_site(node.call_site)};
}

}  // namespace

std::vector<TreeRow> tree_rows(const profile::Code& code, const profile::CallTree& tree,
                               const std::vector<NodeId>& nodes) {
  std::vector<TreeRow> by_id;
  by_id.reserve(nodes.size());
  for (const NodeId id : nodes) by_id.push_back(row_without_children(code, tree[id], id));

  // A child's id is greater than its parent's, so one pass backwards sums the subtrees.
  std::vector<std::vector<size_t>> children(nodes.size());
  for (size_t index = nodes.size(); index-- > 1;) {
    const size_t parent = std::ranges::lower_bound(nodes, by_id[index].parent) - nodes.begin();
    by_id[parent].inclusive_ns += by_id[index].inclusive_ns;
    by_id[parent].inclusive_warp_ns += by_id[index].inclusive_warp_ns;
    children[parent].push_back(index);
  }

  std::vector<TreeRow> rows;
  rows.reserve(nodes.size());
  for (std::vector<size_t> to_visit(nodes.empty() ? 0 : 1); !to_visit.empty();) {
    const size_t index = to_visit.back();
    to_visit.pop_back();
    rows.push_back(by_id[index]);
    std::ranges::stable_sort(children[index], {},
                             [&](size_t child) { return by_id[child].inclusive_ns; });
    to_visit.insert(to_visit.end(), children[index].begin(), children[index].end());
  }
  return rows;
}

}  // namespace warpglass::analysis
