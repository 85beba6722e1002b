#pragma once

#include "instrument/experiments/kernel_code.h"

// Which instructions each version of a kernel keeps.
namespace warpglass::instrument::limiter {

// What the driver or the hardware expects to find in any version.
Selection fixed_instructions(const KernelCode& code);

// Throws Error, with the reason, unless every version takes the kernel's own paths and touches its
// own addresses, whatever memory holds. `place` names an instruction's place for that message.
void require_independence(const KernelCode& code,
                          const std::function<std::string(uint32_t index)>& place);

// All but the accesses to device memory.
Selection math_only(const KernelCode& code);

// The accesses and barriers, and what feeds their addresses and the branches around them. A loop or
// branch with nothing left in it goes too.
Selection memory_only(const KernelCode& code);

// What both of those keep.
Selection common_part(const KernelCode& code, const Selection& memory);

}  // namespace warpglass::instrument::limiter
