#include "profile/calls/call_tree.h"

namespace warpglass::profile {

NodeId CallTree::root_for(FunctionId kernel) {
  const auto [known, is_new] = roots_.try_emplace(kernel, size());
  if (is_new) {
    nodes_.push_back({.root = known->second, .function = kernel});
    tree_sizes_[known->second] = 1;
  }
  return known->second;
}

NodeId CallTree::absorb(const Node& node, NodeId parent) {
  const NodeId id = parent == kNoNode ? root_for(node.function)
                                      : callee_of(parent, node.call_site, node.function);
  Node& sum = nodes_[id];
  sum.inlined = sum.inlined || node.inlined;
  for (const auto figure : {&Node::calls, &Node::warp_calls, &Node::shared_warp_calls,
                            &Node::thread_ns, &Node::active_ns, &Node::warp_ns, &Node::probe_ns})
    sum.*figure += node.*figure;
  return id;
}

NodeId CallTree::enclosing(NodeId start, FunctionId function) const {
  while (start != kNoNode && nodes_[start].function != function) start = nodes_[start].parent;
  return start;
}

NodeId CallTree::follow(const Edge& edge) {
  if (const auto known = edges_.find(edge); known != edges_.end()) return known->second;
  if (const NodeId ancestor = fold_target(edge); ancestor != kNoNode) {
    folded_recursion_ = true;
    return edges_[edge] = ancestor;
  }
  const NodeId root = nodes_[edge.caller].root;
  if (size() < kMaxNodes || edge.caller == root) return add_child(edge);
  overflowed_ = true;
  const Edge from_root{root, edge.call_site, edge.callee};
  const auto known = edges_.find(from_root);
  return known != edges_.end() ? known->second : add_child(from_root);
}

NodeId CallTree::fold_target(const Edge& edge) const {
  const Node& caller = nodes_[edge.caller];
  const bool crowded = tree_sizes_.at(caller.root) >= kMaxNodesWithRecursion;
  if (caller.depth < kMaxRecursionDepth && !crowded) return kNoNode;
  NodeId in_callee = kNoNode;
  for (NodeId id = edge.caller;; id = nodes_[id].parent) {
    const Node& node = nodes_[id];
    if (node.function == edge.callee && node.call_site == edge.call_site) return id;
    if (node.function == edge.callee && in_callee == kNoNode) in_callee = id;
    // Folding past a function's outermost call would take time out of its inclusive time.
    if (!node.recursive) break;
  }
  // Matching the site too keeps each site's count exact, but n recursive sites make n! contexts.
  return crowded ? in_callee : kNoNode;
}

NodeId CallTree::add_child(const Edge& edge) {
  const Node child{.parent = edge.caller,
                   .root = nodes_[edge.caller].root,
                   .call_site = edge.call_site,
                   .function = edge.callee,
                   .depth = nodes_[edge.caller].depth + 1,
                   .recursive = enclosing(edge.caller, edge.callee) != kNoNode};
  nodes_.push_back(child);
  ++tree_sizes_[child.root];
  return edges_[edge] = size() - 1;
}

}  // namespace warpglass::profile
