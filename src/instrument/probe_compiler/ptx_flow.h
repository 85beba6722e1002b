#pragma once

#include "instrument/probe_compiler/ptx.h"
#include "instrument/probe_compiler/ptx_registers.h"

namespace warpglass::instrument {

// Writes the steps of a whole function, for the lanes in which `active` holds. The warp never
// splits: it passes through every block, and a condition tells which lanes are in it. A loop turns
// while any lane wants to. Throws Error, whose message starts with `file` and the line.
void translate_function(const std::vector<PtxBlock>& blocks, const std::string& file, Term active,
                        StepBuilder& steps, PtxRegisters& registers);

}  // namespace warpglass::instrument
