#include "view/threads/colours.h"

#include <algorithm>
#include <map>

namespace warpglass::view {
namespace {

// Deeper than this, only recursion goes; the viewer offers no more.
constexpr uint32_t kMaxDepth = 64;

struct Presence {
  FunctionId function = 0;
  uint64_t warp_ns = 0;
  std::array<double, kMaxDepth + 1> by_depth{};  // its time in the picture of each depth
};

std::vector<Presence> presences(const analysis::KernelAnalysis& kernel) {
  std::map<FunctionId, Presence> by_function;
  for (const analysis::TreeRow& row : kernel.tree) {
    Presence& presence = by_function[row.function_id];
    presence.function = row.function_id;
    presence.warp_ns += row.exclusive_warp_ns;
    for (uint32_t depth = row.depth; depth <= kMaxDepth; ++depth) {
      const uint64_t ns = depth == row.depth ? row.inclusive_warp_ns : row.exclusive_warp_ns;
      presence.by_depth[depth] += static_cast<double>(ns) + 1;
    }
  }
  std::vector<Presence> sorted;
  sorted.reserve(by_function.size());
  for (const auto& [function, presence] : by_function) sorted.push_back(presence);
  std::ranges::stable_sort(sorted, std::greater(), &Presence::warp_ns);
  return sorted;
}

std::map<FunctionId, uint64_t> running_time_at(std::span<const IndexedNode> nodes, uint32_t depth) {
  const std::vector<FunctionId> functions = functions_at_depth(nodes, depth);
  std::map<FunctionId, uint64_t> time_ns;
  for (size_t id = 0; id < nodes.size(); ++id) time_ns[functions[id]] += nodes[id].active_ns;
  return time_ns;
}

}  // namespace

std::vector<Slot> assign_slots(const profile::Code& code,
                               const std::vector<analysis::KernelAnalysis>& kernels) {
  std::vector<Slot> slots(code.function_count(), kOtherSlot);
  for (const analysis::KernelAnalysis& kernel : kernels) {
    std::array<std::array<double, kMaxDepth + 1>, kOtherSlot> taken{};
    std::array<double, kOtherSlot> users{};  // far less than any time: it decides between equals
    for (const Presence& presence : presences(kernel)) {
      Slot& slot = slots[presence.function];
      if (slot == kOtherSlot) {
        std::array<double, kOtherSlot> clash = users;
        for (Slot other = 0; other < kOtherSlot; ++other) {
          for (uint32_t depth = 0; depth <= kMaxDepth; ++depth) {
            clash[other] += std::min(taken[other][depth], presence.by_depth[depth]);
          }
        }
        slot = std::ranges::min_element(clash) - clash.begin();
      }
      users[slot] += 1e-3;
      for (uint32_t depth = 0; depth <= kMaxDepth; ++depth) {
        taken[slot][depth] += presence.by_depth[depth];
      }
    }
  }
  return slots;
}

std::vector<FunctionId> functions_at_depth(std::span<const IndexedNode> nodes, uint32_t depth) {
  std::vector<FunctionId> functions;
  functions.reserve(nodes.size());
  for (const IndexedNode& node : nodes) {
    functions.push_back(node.depth <= depth ? node.function : functions[node.parent]);
  }
  return functions;
}

std::array<std::optional<FunctionId>, kOtherSlot> slot_owners(std::span<const IndexedNode> nodes,
                                                              uint32_t depth,
                                                              std::span<const Slot> slots) {
  const std::map<FunctionId, uint64_t> time_ns = running_time_at(nodes, depth);
  std::array<std::optional<FunctionId>, kOtherSlot> owners;
  for (const auto& [function, ns] : time_ns) {
    if (slots[function] == kOtherSlot) continue;
    std::optional<FunctionId>& owner = owners[slots[function]];
    if (!owner || ns > time_ns.at(*owner)) owner = function;
  }
  return owners;
}

std::vector<Slot> node_slots_at_depth(std::span<const IndexedNode> nodes, uint32_t depth,
                                      std::span<const Slot> slots) {
  const auto owners = slot_owners(nodes, depth, slots);
  std::vector<Slot> node_slots;
  node_slots.reserve(nodes.size());
  for (const FunctionId function : functions_at_depth(nodes, depth)) {
    node_slots.push_back(std::ranges::find(owners, function) - owners.begin());
  }
  return node_slots;
}

std::vector<Slot> node_slots_in_focus(std::span<const IndexedNode> nodes, FunctionId focus,
                                      std::span<const Slot> slots) {
  std::vector<Slot> node_slots;
  node_slots.reserve(nodes.size());
  for (const IndexedNode& node : nodes) {
    const Slot inherited = node.depth == 0 ? kOtherSlot : node_slots[node.parent];
    node_slots.push_back(node.function == focus ? slots[focus] : inherited);
  }
  return node_slots;
}

uint32_t deepest(std::span<const IndexedNode> nodes) {
  return std::min(std::ranges::max(nodes, {}, &IndexedNode::depth).depth, kMaxDepth);
}

uint32_t telling_depth(std::span<const IndexedNode> nodes) {
  constexpr double kNearEnough = 1.25;
  std::vector<double> largest;
  for (uint32_t depth = 0, last = deepest(nodes); depth <= last; ++depth) {
    uint64_t most_ns = 0;
    for (const auto& [function, ns] : running_time_at(nodes, depth))
      most_ns = std::max(most_ns, ns);
    largest.push_back(static_cast<double>(most_ns));
  }
  const double enough = std::ranges::min(largest) * kNearEnough;
  const auto first = std::ranges::find_if(largest, [&](double ns) { return ns <= enough; });
  // Depth 0 would hide calls that are rare.
  return std::max<uint32_t>(first - largest.begin(), largest.size() > 1 ? 1 : 0);
}

}  // namespace warpglass::view
