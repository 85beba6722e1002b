#pragma once

#include "format/settings.h"

namespace warpglass::collect {

// Subscribes to CUPTI, and from then on runs the limiter experiment before selected launches.
void start_limiter(format::Settings settings);

}  // namespace warpglass::collect
