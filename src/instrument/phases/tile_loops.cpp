#include "instrument/phases/tile_loops.h"

#include <algorithm>

#include "binary/sass/opcodes.h"

namespace warpglass::instrument::phases {
namespace {

using Steps = std::set<uint32_t>;

// A real inner loop is far smaller than all that leads round it. A copy of the step is not.
constexpr size_t kMostCopiesOfStep = 3;

bool stores_in(const KernelGraph& graph, const Steps& steps) {
  return std::ranges::any_of(steps, [&](uint32_t index) {
    const KernelGraph::Step& step = graph.steps[index];
    const binary::OpcodeFacts& facts = binary::facts_of(step.operation->mnemonic());
    return step.part == binary::PipelineStep::kBulkStore ||
           (!is_async_load(step.part) && facts.space == binary::MemorySpace::kGlobal &&
            facts.writes_memory());
  });
}

// The steps of `body` on the ways from `start` back to it that do not pass `avoided`.
Steps round_trips(const KernelGraph& graph, const Steps& body, uint32_t start, uint32_t avoided) {
  const auto reach = [&](auto edges, const Steps& within) {
    Steps reached;
    for (std::vector<uint32_t> left = graph.steps[start].*edges; !left.empty();) {
      const uint32_t step = left.back();
      left.pop_back();
      if (step == avoided || !within.contains(step) || !reached.insert(step).second) continue;
      std::ranges::copy(graph.steps[step].*edges, std::back_inserter(left));
    }
    return reached;
  };
  return reach(&KernelGraph::Step::previous, reach(&KernelGraph::Step::next, body));
}

struct Separation {
  uint32_t epilogue = kNoIndex;  // its first step
  Steps core;
};

// The branch without which the least is left, if that has all products and no store.
Separation find_epilogue(const KernelGraph& graph, const Steps& body) {
  Steps products;
  Steps targets;
  for (const uint32_t index : body) {
    const KernelGraph::Step& step = graph.steps[index];
    if (is_product(step.part)) products.insert(index);
    if (step.next.size() > 1) targets.insert(step.next.begin(), step.next.end());
    if (step.previous.size() > 1) targets.insert(index);
  }
  Separation best;
  for (const uint32_t target : targets) {
    Steps core = round_trips(graph, body, *products.begin(), target);
    if (std::ranges::includes(core, products) && !stores_in(graph, core) &&
        (best.core.empty() || core.size() < best.core.size()))
      best = {target, std::move(core)};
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
  const auto is_real_inner_loop = [&, size = core.size()](const LoopWithBody& each) {
    return multiplies_within(each) && kMostCopiesOfStep * each.body.size() < size;
  };
  if (core.empty() || std::ranges::any_of(loops, is_real_inner_loop) ||
      std::ranges::count(loops, core, &LoopWithBody::body) != 0)
    return;
  LoopNest::Loop tiles = outer.loop;
  tiles.head = epilogue;
  tiles.latches = previous_in(graph, epilogue, outer.body);
  tiles.only_finishes = true;
  LoopNest::Loop steps = outer.loop;
  steps.head = *std::ranges::find_first_of(graph.walk.order, core);
  steps.latches = previous_in(graph, steps.head, core);
  steps.has_copies = std::erase_if(loops, multiplies_within) > 1;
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
    if (is_outermost && each.loop.multiplies && stores_in(graph, each.body))
      separate(graph, each, loops);
  }
}

}  // namespace warpglass::instrument::phases
