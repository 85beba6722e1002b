#pragma once

#include "instrument/experiments/kernel_code.h"

namespace warpglass::instrument::limiter {

// The code without the instructions that `kept` leaves out; it has the same length.
//
// A NOP would take the issue slot of what it replaces. So the instructions that stay move up, and a
// branch skips the gap. The targets of branches keep their addresses, as do exits, calls and all
// else whose address is noted elsewhere. The waits and stalls of what goes pass to its neighbours:
// a warp still waits for each load where it used the value.
std::vector<binary::Instruction> remove_instructions(const KernelCode& code, const Selection& kept,
                                                     uint32_t sm);

}  // namespace warpglass::instrument::limiter
