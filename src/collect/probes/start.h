#pragma once

#include "format/settings.h"

namespace warpglass::collect {

// The collector's task for --probe. Throws Error if the program must run without.
void start_probing(format::Settings settings);

}  // namespace warpglass::collect
