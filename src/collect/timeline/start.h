#pragma once

#include "format/settings.h"

namespace warpglass::collect::timeline {

// Called from within cuInit. Throws Error if the timeline cannot be recorded.
void start_timeline(const format::Settings& settings);

}  // namespace warpglass::collect::timeline
