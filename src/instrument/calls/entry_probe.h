#pragma once

#include <optional>
#include <set>

#include "instrument/calls/warp_registers.h"
#include "instrument/patching/needs.h"

namespace warpglass::instrument {

struct TraceSettings {
  uint32_t control_symbol;
  ProbeKind kind;
  bool has_phases = false;
  std::optional<uint32_t> fold_group;
  // If the code will be paired with the original: where it then starts. Untraced warps go back.
  std::optional<uint32_t> twin_start;
  std::set<uint8_t> stamp_registers;
};

// Both stand in for the instruction that loads a kernel's stack pointer. No register
// is in use yet. They set up the thread's state for the site probes.

// Numbers the launch, decides whether it and the block are selected, and records the warp's start.
void emit_traced_entry(ProbeSite& place, const TraceSettings& settings, uint32_t site);

// For a kernel that is not selected but may call functions that have probes.
void emit_untraced_entry(binary::Assembler& code, ProbeKind kind);

}  // namespace warpglass::instrument
