#pragma once

#include "instrument/patching/allocation.h"
#include "instrument/patching/patcher.h"
#include "instrument/patching/pending_work.h"

namespace warpglass::instrument {

struct PlannedProbe {
  Allocation allocation;
  Patcher::Emit emit;
  unsigned idle_cycles = 0;  // until the program's work of fixed latency is done
  bool threads_end = false;  // all active lanes exit next, so nothing needs restoring
  // Of a probe that overlaps the program's work: the registers on which that must have ended.
  std::optional<binary::RegisterSet> awaited_registers;
  unsigned awaited_scoreboards = binary::kAllScoreboards;
  unsigned idle_scoreboards = binary::kAllScoreboards;  // once it has awaited those

  [[nodiscard]] bool meets_program() const {
    return !awaited_registers || !awaited_registers->empty();
  }
};

struct SectionPlan {
  struct InstructionProbes {
    std::vector<PlannedProbe> before;
    std::vector<PlannedProbe> after;
  };
  std::map<uint32_t, InstructionProbes> places;  // by offset
  Patcher::Emit entry;
  uint32_t entry_offset = 0;
  unsigned scoreboards = binary::kAllScoreboards;  // those that probes may wait for, and use
  // For each instruction, whether it moves too, so that the probes stand in line. It may be empty.
  std::vector<bool> moves_along;
};

// For analysed code: says which scoreboards each probe awaits, and which it may use.
void choose_scoreboards(SectionPlan& plan, const std::vector<binary::Instruction>& code,
                        const binary::SectionFlow& flow, const FunctionEdges& edges);

// Where each of a section's instructions has gone, by its index.
struct Placement {
  std::vector<uint32_t> starts;  // with the probes before it
  std::vector<uint32_t> instructions;
  std::vector<uint32_t> next_copies;  // as in binary::CodeCopy
};

// Makes `code` the section's. The instructions that have probes, and those that move along, are
// laid out anew at its end. Each leaves a branch to its new place behind, so that any address of
// the program's still leads to the right code.
Placement write_probes(binary::Cubin& cubin, uint32_t section,
                       std::vector<binary::Instruction> code, const SectionPlan& plan);

}  // namespace warpglass::instrument
