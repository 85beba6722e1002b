#pragma once

#include "instrument/patching/patcher.h"
#include "instrument/probe_compiler/allocation.h"

namespace warpglass::instrument {

// What differs between the places at which the same steps run.
struct StepLinks {
  uint32_t site_number = 0;
  uint32_t tables_symbol = 0;
  uint32_t tables_offset = 0;  // of the kernel's own, in that variable
};

// A load that the L1 cache may answer, of what does not change during a launch.
void load_cached_pair(binary::Assembler& code, binary::Register result, binary::Address address);

ProbeNeeds needs_of(const AllocatedSteps& steps);

// Writes one machine instruction for each step.
void encode_steps(const AllocatedSteps& steps, const StepLinks& links, ProbeSite& site);

}  // namespace warpglass::instrument
