#include "instrument/phases/loop_nest.h"

#include <algorithm>

#include "instrument/phases/tile_loops.h"

namespace warpglass::instrument::phases {

LoopNest::LoopNest(const KernelGraph& graph, const Waits& waits)
    : innermost(graph.steps.size(), kNoIndex),
      closes_other_loop(graph.steps.size()),
      graph_(graph) {
  const auto feeds = [&](uint32_t step) {
    return is_product(graph.steps[step].part) || is_async_load(graph.steps[step].part);
  };
  const auto multiplies = [&](uint32_t step) { return is_product(graph.steps[step].part); };
  const auto is_in_wait = [&](uint32_t step) { return waits.at[step] != kNoIndex; };
  // The compiler repeats an instruction that takes one lane's operands for each active lane.
  const auto goes_through_lanes = [&](uint32_t latch) {
    return graph.steps[latch].operation->opcode() == "BRA.U.ANY";
  };
  std::vector<LoopWithBody> found;
  bool has_main = false;
  for (const auto& [head, latches] : graph.walk.latches) {
    Loop loop{head};
    for (const uint32_t latch : latches) {
      if (!waits.retries.contains({latch, head})) loop.latches.push_back(latch);
    }
    std::set<uint32_t> body = binary::loop_body(graph.steps, head, loop.latches);
    loop.is_main = std::ranges::any_of(body, feeds);
    loop.multiplies = std::ranges::any_of(body, multiplies);
    loop.waits = std::ranges::any_of(body, is_in_wait);
    if (body.contains(0) || std::ranges::all_of(loop.latches, goes_through_lanes) ||
        (!loop.is_main && !loop.waits)) {
      for (const uint32_t latch : loop.latches) closes_other_loop[latch] = true;
      continue;
    }
    has_main = has_main || loop.is_main;
    found.push_back({std::move(loop), std::move(body)});
  }
  separate_tile_loops(graph, found);
  std::ranges::stable_sort(found, std::greater{},
                           [](const LoopWithBody& each) { return each.body.size(); });
  for (auto& [loop, body] : found) {
    loop.parent = innermost[loop.head];
    loop.is_main = loop.is_main || !has_main;
    for (const uint32_t step : body) innermost[step] = static_cast<uint32_t>(loops.size());
    loops.push_back(std::move(loop));
  }
}

bool LoopNest::holds(uint32_t loop, uint32_t step) const {
  uint32_t around = innermost[step];
  while (around != kNoIndex && around != loop) around = loops[around].parent;
  return around == loop;
}

std::vector<bool> LoopNest::reach(uint32_t loop, std::vector<uint32_t> starts, Edges edges,
                                  uint32_t avoided) const {
  const uint32_t head = loop == kNoIndex ? kNoIndex : loops[loop].head;
  const bool is_forward = edges == &KernelGraph::Step::next;
  std::vector<bool> reached(graph_.steps.size());
  while (!starts.empty()) {
    const uint32_t step = starts.back();
    starts.pop_back();
    if (step == avoided || reached[step] || !holds(loop, step)) continue;
    reached[step] = true;
    for (const uint32_t other : graph_.steps[step].*edges) {
      if ((is_forward ? other : step) != head) starts.push_back(other);
    }
  }
  return reached;
}

bool LoopNest::is_in_each_iteration(uint32_t loop, uint32_t step) const {
  if (loops[loop].has_several_bodies) return false;
  const std::vector<bool> without = reach(loop, {loops[loop].head}, &KernelGraph::Step::next, step);
  return std::ranges::none_of(loops[loop].latches, [&](uint32_t latch) { return without[latch]; });
}

std::vector<std::optional<PhaseKind>> LoopNest::stages_in(uint32_t loop) const {
  if (loop != kNoIndex && loops[loop].is_all_epilogue) {
    std::vector<std::optional<PhaseKind>> stages(innermost.size());
    for (size_t step = 0; step < stages.size(); ++step) {
      if (innermost[step] == loop) stages[step] = PhaseKind::kEpilogue;
    }
    return stages;
  }
  std::vector<uint32_t> heads;
  const bool multiplies = loop != kNoIndex && loops[loop].multiplies;
  for (const Loop& inner : loops) {
    // An inner loop that only copies, or only multiplies, is one step of a product's own loop.
    const bool is_main = multiplies ? inner.multiplies && inner.waits : inner.is_main;
    if (inner.parent == loop && is_main) heads.push_back(inner.head);
  }
  const std::vector<bool> before = reach(loop, heads, &KernelGraph::Step::previous);
  const std::vector<bool> after = reach(loop, heads, &KernelGraph::Step::next);
  std::vector<std::optional<PhaseKind>> stages(before.size());
  for (size_t step = 0; step < stages.size(); ++step) {
    if (before[step] != after[step])
      stages[step] = before[step] ? PhaseKind::kPrologue : PhaseKind::kEpilogue;
  }
  return stages;
}

}  // namespace warpglass::instrument::phases
