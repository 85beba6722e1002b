#pragma once

#include "instrument/probe_compiler/ptx.h"
#include "instrument/probe_compiler/ptx_registers.h"

namespace warpglass::instrument {

// Writes the steps that do what the instruction does in the lanes in which `active` holds. Throws
// Error for one that probes cannot have.
void translate_instruction(const PtxInstruction& instruction, Term active, StepBuilder& steps,
                           PtxRegisters& registers);

}  // namespace warpglass::instrument
