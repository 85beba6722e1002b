#include "instrument/phases/tile_loops.h"

#include <algorithm>

#include "base/phase.h"

namespace warpglass::instrument::phases {
namespace {

using Steps = std::set<uint32_t>;

// For each step, whether it is on a way from `start` back to it that stays `within`.
std::vector<bool> round_trips(const KernelGraph& graph, uint32_t start, std::vector<bool> within) {
  for (const auto edges : {&KernelGraph::Step::next, &KernelGraph::Step::previous}) {
    std::vector<bool> reached(within.size());
    for (std::vector<uint32_t> left = graph.steps[start].*edges; !left.empty();) {
      const uint32_t step = left.back();
      left.pop_back();
      if (!within[step] || reached[step]) continue;
      reached[step] = true;
      std::ranges::copy(graph.steps[step].*edges, std::back_inserter(left));
    }
    within = std::move(reached);
  }
  return within;
}

struct Separation {
  uint32_t epilogue = kNoIndex;  // its first step
  Steps core;
};

// The branch without which the least is left, if that has all products and no store.
Separation find_epilogue(const KernelGraph& graph, const Steps& body) {
  std::vector<bool> in_body(graph.steps.size());
  std::vector<uint32_t> products;
  std::vector<uint32_t> stores;
  Steps targets;
  for (const uint32_t index : body) {
    const KernelGraph::Step& step = graph.steps[index];
    in_body[index] = true;
    if (is_product(step.part)) products.push_back(index);
    if ((deeds_of(step) & deed::kStore) != 0) stores.push_back(index);
    if (step.next.size() > 1) targets.insert(step.next.begin(), step.next.end());
    if (step.previous.size() > 1) targets.insert(index);
  }
  if (stores.empty()) return {};
  Separation best;
  for (const uint32_t target : targets) {
    std::vector<bool> within = in_body;
    within[target] = false;
    const std::vector<bool> left = round_trips(graph, products[0], std::move(within));
    const auto is_left = [&](uint32_t step) { return left[step]; };
    if (!std::ranges::all_of(products, is_left) || std::ranges::any_of(stores, is_left)) continue;
    Steps core;
    std::ranges::copy_if(body, std::inserter(core, core.end()), is_left);
    if (best.core.empty() || core.size() < best.core.size()) best = {target, std::move(core)};
  }
  return best;
}

std::vector<uint32_t> previous_in(const KernelGraph& graph, uint32_t step, const Steps& within) {
  std::vector<uint32_t> found;
  std::ranges::copy_if(graph.steps[step].previous, std::back_inserter(found),
                       [&](uint32_t before) { return within.contains(before); });
  return found;
}

void separate(const KernelGraph& graph, const LoopWithBody& outer,
              std::vector<LoopWithBody>& loops) {
  const auto multiplies_within = [&](const LoopWithBody& each) {
    return each.loop.multiplies && outer.body.contains(each.loop.head);
  };
  auto [epilogue, core] = find_epilogue(graph, outer.body);
  if (core.empty()) return;
  // An inner loop is only one copy of the step if a tile can start at any of several.
  std::vector<uint32_t> starts;
  std::ranges::copy_if(core, std::back_inserter(starts), [&, &inner = core](uint32_t step) {
    return previous_in(graph, step, outer.body) != previous_in(graph, step, inner);
  });
  if (std::ranges::count_if(loops, multiplies_within) > 1 && starts.size() < 2) return;
  LoopNest::Loop tiles = outer.loop;
  tiles.head = epilogue;
  tiles.latches = previous_in(graph, epilogue, outer.body);
  tiles.is_all_epilogue = true;
  LoopNest::Loop steps = outer.loop;
  steps.head = *std::ranges::find_first_of(graph.walk.order, core);
  steps.latches = previous_in(graph, steps.head, core);
  steps.starts = std::move(starts);
  steps.has_several_bodies = std::erase_if(loops, multiplies_within) > 1;
  loops.push_back({std::move(tiles), outer.body});
  loops.push_back({std::move(steps), std::move(core)});
}

}  // namespace

void separate_tile_loops(const KernelGraph& graph, std::vector<LoopWithBody>& loops) {
  const std::vector<LoopWithBody> before = loops;
  for (const LoopWithBody& each : before) {
    const bool is_outermost = std::ranges::none_of(before, [&](const LoopWithBody& other) {
      return &other != &each && other.body.contains(each.loop.head);
    });
    if (is_outermost && each.loop.multiplies) separate(graph, each, loops);
  }
}

}  // namespace warpglass::instrument::phases
