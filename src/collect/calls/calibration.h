#pragma once

#include "collect/images/channel.h"

namespace warpglass::collect {

// Gives each SM a ring that is near to it, and notes in `context` what a record then costs a warp.
// Takes a few milliseconds once nvdisasm's answer is cached. The channel then needs a reset.
void calibrate(const cuda::Gpu& gpu, Channel& channel, format::Context& context);

}  // namespace warpglass::collect
