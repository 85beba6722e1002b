#pragma once

#include "instrument/phases/kernel_graph.h"

#include "base/phase.h"

namespace warpglass::instrument::phases {

struct PlannedPhase {
  std::string name;
  Phase facts;
  uint32_t parent = kNoIndex;  // an earlier one, which is a group
  uint32_t named_step = 0;     // one instruction that stands for it
  // These are empty for a group.
  std::vector<uint32_t> steps;
  std::vector<uint32_t> telling_steps;  // those that do what it is named after
  std::vector<uint32_t> entries;        // each needs a probe
};

// Finds a kernel's phases in its machine code alone. Probes cannot stand at `barred` steps.
std::vector<PlannedPhase> plan_phases(const KernelGraph& graph, const std::vector<bool>& barred);

}  // namespace warpglass::instrument::phases
