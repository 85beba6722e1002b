#pragma once

#include <cuda.h>

#include "harness.h"

namespace gpu_test {

// The driver and the runtime number their errors alike.
inline void check(CUresult status, std::source_location where = std::source_location::current()) {
  check(static_cast<cudaError_t>(status), where);
}

}  // namespace gpu_test
