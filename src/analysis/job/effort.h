#pragma once

#include <cstddef>

#include "base/cores.h"

namespace warpglass::analysis::job {

// How a timeline is read for its sums.
struct Effort {
  unsigned threads = usable_cores();
  size_t records_in_stretch = 0;  // 0 for the reader's own number
};

}  // namespace warpglass::analysis::job
