#pragma once

#include <cuda.h>

#include "harness.h"

namespace gpu_test {

// The driver and the runtime number their errors alike.
inline void check(CUresult status, const char* file = __builtin_FILE(),
                  int line = __builtin_LINE()) {
  check(static_cast<cudaError_t>(status), file, line);
}

}  // namespace gpu_test
