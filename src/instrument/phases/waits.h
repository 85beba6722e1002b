#pragma once

#include "base/phase.h"
#include "instrument/phases/kernel_graph.h"

namespace warpglass::instrument::phases {

// Where a kernel's warps wait for something that takes long.
struct Waits {
  struct Wait {
    PhaseKind kind = PhaseKind::kAwaitMbarrier;
    uint32_t step = 0;  // the instruction that names it
  };

  std::vector<Wait> list;
  std::vector<uint32_t> at;  // for each step, an index into the list, or kNoIndex
  // The jumps (from, to) that only poll an mbarrier or a flag, and so close no loop of the
  // kernel's.
  std::set<std::pair<uint32_t, uint32_t>> retries;
};

// For each step, a mask of those that may be counting something that takes long.
std::vector<unsigned> find_slow_scoreboards(const KernelGraph& graph);

// An mbarrier's wait has all of the code that asks it. `barred` steps can have no probe, so no wait
// starts there.
Waits find_waits(const KernelGraph& graph, const std::vector<bool>& barred);

}  // namespace warpglass::instrument::phases
