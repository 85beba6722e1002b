#pragma once

#include "binary/assembler.h"

namespace warpglass::instrument {

// Where the control variable's address must be relocated into the code.
struct ControlReference {
  uint32_t low_offset;
  uint32_t high_offset;
};

// Both stand in for a kernel's first instruction, which loads the stack pointer, and go on with its
// second. No register is in use yet. They set up the thread's state for the site probes.

// Numbers the launch, decides whether it and the block are selected, and records the warp's start.
ControlReference emit_traced_entry(binary::Assembler& code, uint32_t ring_slots, uint32_t site);

// For a kernel that is not selected but may call functions that have probes.
void emit_untraced_entry(binary::Assembler& code);

}  // namespace warpglass::instrument
