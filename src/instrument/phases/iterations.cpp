#include "instrument/phases/iterations.h"

#include <algorithm>
#include <ranges>

namespace warpglass::instrument::phases {
namespace {

class IterationCounting {
 public:
  IterationCounting(const KernelGraph& graph, const Waits& waits, const LoopNest& nest,
                    std::span<PlannedPhase> phases)
      : graph_(graph), waits_(waits), nest_(nest), phases_(phases), kinds_(graph.steps.size()) {
    for (const PlannedPhase& phase : phases) {
      for (const uint32_t step : phase.steps) kinds_[step] = phase.facts.kind;
    }
  }

  void choose_in(uint32_t loop) {
    auto own = phases_ | std::views::filter([&](const PlannedPhase& phase) {
                 return is_entered_once(phase, loop);
               });
    // Each copy of a body waits for data and then multiplies. So may one body do twice, as in
    // attention, but then no tile starts at its second product.
    std::set<uint32_t> firsts;
    for (const PlannedPhase& phase : own) {
      if (is_first_product(phase)) firsts.insert(phase.entries[0]);
    }
    if (firsts.size() > 1 &&
        firsts == nearest_products(nest_.loops[loop].starts, &KernelGraph::Step::next, {})) {
      for (PlannedPhase& phase : own)
        phase.facts.counts_iterations = firsts.contains(phase.entries[0]);
      return;
    }
    const auto found = std::ranges::find_if(own, [&](const PlannedPhase& phase) {
      return nest_.is_in_each_iteration(loop, phase.entries[0]);
    });
    if (found != own.end()) found->facts.counts_iterations = true;
  }

 private:
  [[nodiscard]] bool is_entered_once(const PlannedPhase& phase, uint32_t loop) const {
    if (phase.entries.size() != 1) return false;
    const uint32_t entry = phase.entries[0];
    if (nest_.innermost[phase.named_step] != loop || nest_.innermost[entry] != loop) return false;
    const auto latches = graph_.walk.latches.find(entry);
    return latches == graph_.walk.latches.end() ||
           std::ranges::none_of(latches->second, [&](uint32_t latch) {
             return nest_.closes_other_loop[latch] || waits_.retries.contains({latch, entry});
           });
  }

  // Whether a wait for data lies on each way to it from any product.
  [[nodiscard]] bool is_first_product(const PlannedPhase& phase) const {
    return phase.facts.kind == PhaseKind::kMultiply &&
           nearest_products(graph_.steps[phase.entries[0]].previous, &KernelGraph::Step::previous,
                            PhaseKind::kAwaitData)
               .empty();
  }

  // The first steps in phases that multiply, on the ways from `left` that pass no `avoided` one.
  [[nodiscard]] std::set<uint32_t> nearest_products(std::vector<uint32_t> left,
                                                    std::vector<uint32_t> KernelGraph::Step::*edges,
                                                    std::optional<PhaseKind> avoided) const {
    std::set<uint32_t> found;
    for (std::set<uint32_t> seen; !left.empty();) {
      const uint32_t step = left.back();
      left.pop_back();
      if (!seen.insert(step).second || (avoided && kinds_[step] == avoided)) continue;
      if (kinds_[step] == PhaseKind::kMultiply) {
        found.insert(step);
      } else {
        std::ranges::copy(graph_.steps[step].*edges, std::back_inserter(left));
      }
    }
    return found;
  }

  const KernelGraph& graph_;
  const Waits& waits_;
  const LoopNest& nest_;
  std::span<PlannedPhase> phases_;
  std::vector<std::optional<PhaseKind>> kinds_;  // by step
};

}  // namespace

void choose_counting_phases(const KernelGraph& graph, const Waits& waits, const LoopNest& nest,
                            std::span<PlannedPhase> phases) {
  IterationCounting counting(graph, waits, nest, phases);
  for (uint32_t loop = 0; loop < nest.loops.size(); ++loop) counting.choose_in(loop);
}

}  // namespace warpglass::instrument::phases
