#pragma once

#include <vector>

#include "collect/channel.h"

namespace warpglass::collect {

// Gives each SM a ring that is near to it, and returns what one record then costs a warp on each
// SM, in nanoseconds. Takes a few milliseconds, and leaves the channel in need of a reset.
std::vector<uint32_t> calibrate(const Gpu& gpu, Channel& channel);

}  // namespace warpglass::collect
