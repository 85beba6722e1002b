#pragma once

#include "instrument/experiments/kernel_code.h"

namespace warpglass::instrument::limiter {

// Of several instructions that finish in order, the compiler may await only the last. These are
// the instructions outside `kept` whose scoreboards may so guard the registers of one inside. They
// must stay, with a guard that is never true: that does no work, and still finishes in its turn.
Selection covering_instructions(const KernelCode& code, const Selection& kept);

}  // namespace warpglass::instrument::limiter
