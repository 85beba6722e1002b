#pragma once

#include "instrument/phases/waits.h"

namespace warpglass::instrument::phases {

// The loops of a kernel that wait, copy or multiply. Any other lies within one phase.
class LoopNest {
 public:
  struct Loop {
    uint32_t head = 0;
    uint32_t parent = kNoIndex;  // an earlier loop
    std::vector<uint32_t> latches;
    bool is_main = false;  // it multiplies or copies, or else no loop of the kernel does
    bool multiplies = false;
    bool waits = false;
    bool has_several_bodies = false;  // so no instruction is in each iteration
    std::vector<uint32_t> starts;     // of a loop of steps: where a tile can enter it
    bool is_all_epilogue = false;     // but for its inner loop
  };

  LoopNest(const KernelGraph& graph, const Waits& waits);

  [[nodiscard]] bool holds(uint32_t loop, uint32_t step) const;
  // Whether each iteration that reaches a latch passes the step.
  [[nodiscard]] bool is_in_each_iteration(uint32_t loop, uint32_t step) const;
  // For each step of that loop, or of the kernel: whether it stands only before the main loops
  // within that, or only after them.
  [[nodiscard]] std::vector<std::optional<PhaseKind>> stages_in(uint32_t loop) const;

  std::vector<Loop> loops;
  std::vector<uint32_t> innermost;      // for each step; kNoIndex outside all loops
  std::vector<bool> closes_other_loop;  // for each step

 private:
  using Edges = std::vector<uint32_t> KernelGraph::Step::*;
  // The steps that lie beyond `starts` in one iteration, along those edges.
  [[nodiscard]] std::vector<bool> reach(uint32_t loop, std::vector<uint32_t> starts, Edges edges,
                                        uint32_t avoided = kNoIndex) const;

  const KernelGraph& graph_;
};

}  // namespace warpglass::instrument::phases
