#pragma once

#include "host/spool_layout.h"

namespace warpglass::host {

// Writes the calling thread's stack, and enters its modules in the spool. It takes no lock,
// allocates nothing and never faults, but a thread must not enter it twice at once.
Walked walk_own_stack(Spool& spool, WalkedFrame* frames);

}  // namespace warpglass::host
