#pragma once

#include <vector>

#include "collect/channel.h"

namespace warpglass::collect {

// What one record costs a warp on each SM, in nanoseconds. It differs with the distance from the SM
// to its ring. Takes a few milliseconds, and leaves the channel in need of a reset.
std::vector<uint32_t> measure_probe_cost(const Gpu& gpu, Channel& channel);

}  // namespace warpglass::collect
