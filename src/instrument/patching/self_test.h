#pragma once

#include "instrument/patching/patcher.h"

namespace warpglass::instrument {

// Puts a probe before every instruction that allows one. Each only fills all that it gets with
// noise, so a program's results change if, and hardly unless, the patcher is wrong. They take turns
// in asking for any few registers, and for all from R0 to R20. With `variant` 2 the other kind
// begins, and from 3 up it is the distance between probes, which then meet the work of several
// instructions.
void add_scramblers(Patcher& patcher, const std::vector<uint32_t>& sections, unsigned variant);

// "1200 probes, 14 spilling, 3 skipped (the instruction depends on its address: 3)"
std::string describe(const PatchCounts& counts);

}  // namespace warpglass::instrument
