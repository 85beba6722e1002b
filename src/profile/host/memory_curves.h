#pragma once

#include "profile/timeline/timeline.h"

namespace warpglass::profile::host {

// Adds a series for each GPU of what PyTorch has allocated and reserved, or else of the device
// memory that the process holds.
void add_memory_curves(const timeline::Timeline& timeline, timeline::Process& process);

}  // namespace warpglass::profile::host
