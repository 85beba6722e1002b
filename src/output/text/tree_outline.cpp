#include "output/text/tree_outline.h"

#include <algorithm>

namespace warpglass::output {
namespace {

using analysis::HostNode;

constexpr double kLeastOutlineShare = 0.01;
// Of a chain of host functions, this many are kept: the first, and the rest at its end.
constexpr uint32_t kLongestChain = 3;

// The largest of its shares of the CPU's time, the GPU's, and the launching threads' time.
std::vector<double> outline_weights(const analysis::HostTree& tree) {
  const auto feeds_gpu = [&](const HostNode& thread) {
    // Nameless threads are mostly pools, which sleep.
    return tree.total.launches == 0 ||
           (thread.total.launches != 0 && thread.name != analysis::kOtherThreads);
  };
  uint64_t feeding_ns = 0;
  for (const HostNode& node : tree.nodes) {
    if (node.depth == 1 && feeds_gpu(node)) feeding_ns += node.total.cpu_ns + node.total.blocked_ns;
  }
  std::vector<double> weights;
  bool feeds = false;
  for (const HostNode& node : tree.nodes) {
    if (node.depth <= 1) feeds = feeds_gpu(node);
    weights.push_back(
        std::max({analysis::ratio(node.total.cpu_ns, tree.total.cpu_ns).value_or(0),
                  analysis::ratio(node.total.gpu_ns, tree.total.gpu_ns).value_or(0),
                  analysis::ratio(feeds ? node.total.blocked_ns : 0, feeding_ns).value_or(0)}));
  }
  return weights;
}

// No node weighs more than its parent, so those above a share hang together.
std::vector<OutlineRow> outline_above(const std::vector<HostNode>& nodes,
                                      const std::vector<double>& weights, double least) {
  using Role = profile::host::Function::Role;
  std::vector<uint32_t> shown;
  std::vector<bool> is_closed(nodes.size());  // the insides of CUDA are of no use to its callers
  std::vector<uint32_t> children(nodes.size());
  for (uint32_t id = 0; id < nodes.size(); ++id) {
    const HostNode& node = nodes[id];
    const HostNode& parent = nodes[node.parent];
    is_closed[id] = node.function != nullptr && parent.function != nullptr &&
                    (is_closed[node.parent] || parent.function->role == Role::kCuda) &&
                    node.total.launches == 0;
    if (weights[id] < least || is_closed[id]) continue;
    shown.push_back(id);
    if (node.depth != 0) ++children[node.parent];
  }
  std::vector<OutlineRow> rows;
  std::vector<uint32_t> indents(nodes.size());
  for (size_t first = 0, end = 0; first < shown.size(); first = end) {
    const auto is_host = [&](size_t at) {
      return nodes[shown[at]].kind == HostNode::Kind::kHost ||
             nodes[shown[at]].kind == HostNode::Kind::kPython;
    };
    const auto passes_on = [&](size_t at) {
      return is_host(at) && children[shown[at]] == 1 && is_host(at + 1) &&
             weights[shown[at]] - weights[shown[at + 1]] < 2 * least;
    };
    for (end = first + 1; passes_on(end - 1);) ++end;
    const HostNode& top = nodes[shown[first]];
    uint32_t indent = top.depth == 0 ? 0 : indents[top.parent] + 1;
    const uint32_t skipped = end - first > kLongestChain + 1 ? end - first - kLongestChain : 0;
    for (size_t at = first; at < end; ++at) {
      const uint32_t before = at == first + 1 ? skipped : 0;
      at += before;
      indents[shown[at]] = indent;
      rows.push_back({&nodes[shown[at]], indent++, before});
    }
  }
  return rows;
}

}  // namespace

std::vector<OutlineRow> outline_of(const analysis::HostTree& tree, size_t max_rows) {
  const std::vector<double> weights = outline_weights(tree);
  double least = kLeastOutlineShare;
  std::vector<OutlineRow> rows = outline_above(tree.nodes, weights, least);
  while (rows.size() > max_rows) {
    least *= 1.2;
    rows = outline_above(tree.nodes, weights, least);
  }
  return rows;
}

}  // namespace warpglass::output
