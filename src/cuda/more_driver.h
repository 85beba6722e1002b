#pragma once

#include "cuda/driver.h"

namespace warpglass::cuda {

// clang-format off
#define WARPGLASS_MORE_FUNCTIONS(X) \
  X(cuCtxGetFlags) X(cuEventElapsedTime) X(cuEventSynchronize) X(cuFuncGetParamInfo) \
  X(cuFuncSetAttribute) X(cuLaunchKernelEx) X(cuMemGetAddressRange) X(cuMemcpyAsync) \
  X(cuOccupancyMaxActiveBlocksPerMultiprocessor) X(cuPointerGetAttributes) X(cuGraphLaunch) \
  X(cuGraphMemcpyNodeGetParams) X(cuGraphMemsetNodeGetParams)
// clang-format on

// The driver's functions that are needed only to run a kernel again; some are as new as CUDA 12.8.
struct MoreDriver {
#define WARPGLASS_DECLARE(name) decltype(&::name) name;  // NOLINT(bugprone-macro-parentheses)
  WARPGLASS_MORE_FUNCTIONS(WARPGLASS_DECLARE)
#undef WARPGLASS_DECLARE
};

// Throws Error if the driver is too old.
const MoreDriver& more_driver();

}  // namespace warpglass::cuda
