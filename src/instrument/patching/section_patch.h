#pragma once

#include "instrument/patching/allocation.h"
#include "instrument/patching/patcher.h"

namespace warpglass::instrument {

struct PlannedProbe {
  Allocation allocation;
  Patcher::Emit emit;
  unsigned idle_cycles = 0;  // until the program's work of fixed latency is done
  bool threads_end = false;  // all active lanes exit next, so nothing needs restoring
};

struct SectionPlan {
  struct InstructionProbes {
    std::vector<PlannedProbe> before;
    std::vector<PlannedProbe> after;
  };
  std::map<uint32_t, InstructionProbes> places;  // by offset
  Patcher::EmitEntry entry;
  uint32_t entry_offset = 0;
  unsigned scoreboards = binary::kAllScoreboards;  // those that probes wait for, and may use
};

// Makes `code` the section's. Each planned instruction becomes a branch to a trampoline at its end,
// which runs the probes and the instruction. All other instructions keep their addresses.
void write_trampolines(binary::Cubin& cubin, uint32_t section,
                       std::vector<binary::Instruction> code, const SectionPlan& plan);

}  // namespace warpglass::instrument
