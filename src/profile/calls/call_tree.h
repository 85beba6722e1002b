#pragma once

#include <map>
#include <unordered_map>
#include <vector>

#include "profile/calls/code.h"

namespace warpglass::profile {

using NodeId = uint32_t;
constexpr NodeId kNoNode = UINT32_MAX;

// A calling context: (parent, call site, callee). Its times leave out its children's.
struct Node {
  NodeId parent = kNoNode;  // always less than the node's own id
  NodeId root = kNoNode;
  CallSiteId call_site = kNoCallSite;
  FunctionId function = kUnknownFunction;
  uint32_t depth = 0;
  bool recursive = false;  // an ancestor is in the same function
  bool inlined = false;

  uint64_t calls = 0;       // by threads
  uint64_t warp_calls = 0;  // by records
  // Of those, records that also counted for another node of this function: lanes that came by
  // different ways can make a call together.
  uint64_t shared_warp_calls = 0;
  uint64_t thread_ns = 0;  // that threads spent here, running or waiting
  uint64_t active_ns = 0;  // that threads spent running here
  uint64_t warp_ns = 0;    // that warps spent running here
  uint64_t probe_ns = 0;   // the probes' cost, which was taken out of that
};

// The calling-context trees of all kernels, in one array.
class CallTree {
 public:
  // Past either of these, a recursive call goes back to an ancestor instead of making a node.
  static constexpr uint32_t kMaxRecursionDepth = 16;
  static constexpr uint32_t kMaxNodesWithRecursion = 100'000;
  // Past this, over all kernels, a new context hangs directly under its kernel.
  static constexpr uint32_t kMaxNodes = 1'000'000;

  NodeId root_for(FunctionId kernel);

  // The node that a call leads to. If that is no child of `caller`, the call was folded.
  NodeId callee_of(NodeId caller, CallSiteId call_site, FunctionId callee) {
    const Edge edge{caller, call_site, callee};
    CachedEdge& cached = cache_[EdgeHash{}(edge) % kCacheSize];
    if (cached.edge != edge) cached = {edge, follow(edge)};
    return cached.target;
  }

  // Adds a node of another tree, with its figures. `parent` is this tree's node for its parent.
  NodeId absorb(const Node& node, NodeId parent);

  Node& operator[](NodeId id) { return nodes_[id]; }
  const Node& operator[](NodeId id) const { return nodes_[id]; }
  [[nodiscard]] NodeId size() const { return static_cast<NodeId>(nodes_.size()); }
  // The nearest node in `function`, from `start` up to its root.
  [[nodiscard]] NodeId enclosing(NodeId start, FunctionId function) const;

  void note_folded_recursion() { folded_recursion_ = true; }
  [[nodiscard]] bool folded_recursion() const { return folded_recursion_; }
  [[nodiscard]] bool overflowed() const { return overflowed_; }

 private:
  struct Edge {
    NodeId caller = kNoNode;
    CallSiteId call_site = kNoCallSite;
    FunctionId callee = kUnknownFunction;

    bool operator==(const Edge&) const = default;
  };
  struct EdgeHash {
    size_t operator()(const Edge& edge) const {
      return (edge.caller * 0x9E3779B97F4A7C15 + edge.call_site * 0xC2B2AE3D27D4EB4F +
              edge.callee * 0x165667B19E3779F9U) >>
             32;
    }
  };
  struct CachedEdge {
    Edge edge;
    NodeId target = kNoNode;
  };
  static constexpr size_t kCacheSize = 2048;

  NodeId follow(const Edge& edge);
  [[nodiscard]] NodeId fold_target(const Edge& edge) const;
  NodeId add_child(const Edge& edge);

  std::vector<Node> nodes_;
  std::map<FunctionId, NodeId> roots_;
  std::map<NodeId, uint32_t> tree_sizes_;  // by root
  std::unordered_map<Edge, NodeId, EdgeHash> edges_;
  std::vector<CachedEdge> cache_ = std::vector<CachedEdge>(kCacheSize);
  bool folded_recursion_ = false;
  bool overflowed_ = false;
};

}  // namespace warpglass::profile
