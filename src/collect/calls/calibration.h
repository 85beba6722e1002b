#pragma once

#include "collect/calls/channel.h"

namespace warpglass::collect {

// Notes in `context` what a record costs a warp.
// Takes a few milliseconds once nvdisasm's answer is cached. The channel then needs a reset.
void calibrate(const cuda::Gpu& gpu, Channel& channel, const format::Settings& settings,
               format::Context& context);

}  // namespace warpglass::collect
