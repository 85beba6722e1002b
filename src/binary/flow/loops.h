#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <vector>

// For any graph of control flow that starts at node 0, and whose nodes list their `next` and
// `previous` ones.
namespace warpglass::binary {

struct GraphWalk {
  std::vector<uint32_t> order;  // the reachable nodes, each before those to which it leads forward
  std::map<uint32_t, std::vector<uint32_t>>
      latches;  // the nodes that jump back to each loop's head
};

template <typename Node>
GraphWalk walk_graph(const std::vector<Node>& nodes) {
  enum class Visit : uint8_t { kNotYet, kOpen, kDone };
  GraphWalk walk;
  std::vector<Visit> visits(nodes.size());
  visits.at(0) = Visit::kOpen;
  for (std::vector<std::pair<uint32_t, size_t>> path{{0, 0}}; !path.empty();) {
    const auto [node, edge] = path.back();
    ++path.back().second;
    if (edge == nodes[node].next.size()) {
      visits[node] = Visit::kDone;
      walk.order.push_back(node);
      path.pop_back();
      continue;
    }
    const uint32_t next = nodes[node].next[edge];
    if (visits[next] == Visit::kOpen) walk.latches[next].push_back(node);
    if (visits[next] != Visit::kNotYet) continue;
    visits[next] = Visit::kOpen;
    path.emplace_back(next, 0);
  }
  walk.order = {walk.order.rbegin(), walk.order.rend()};
  return walk;
}

// If the loop can be entered elsewhere than at its head, this reaches back to node 0.
template <typename Node>
std::set<uint32_t> loop_body(const std::vector<Node>& nodes, uint32_t head,
                             std::vector<uint32_t> latches) {
  std::set<uint32_t> body{head};
  while (!latches.empty()) {
    const uint32_t node = latches.back();
    latches.pop_back();
    if (!body.insert(node).second) continue;
    latches.insert(latches.end(), nodes[node].previous.begin(), nodes[node].previous.end());
  }
  return body;
}

}  // namespace warpglass::binary
