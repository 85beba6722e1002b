#pragma once

#include <cuda.h>

#include "format/capture/records.h"

namespace warpglass::collect {

// A launch that the program is about to make. It points into the call's parameters.
struct LaunchCall {
  CUfunction function = nullptr;  // or a CUkernel
  CUlaunchConfig config{};
  void** arguments = nullptr;
  void** extra = nullptr;
  bool cooperative = false;
};

// Null if the driver does not tell.
const char* symbol_of_kernel(CUfunction function_or_kernel);
// The function in the current context, which this may load.
CUfunction loaded_function(CUfunction function_or_kernel);

// A copy that outlives the call, without the attributes that tie a launch to other work. It may
// load the kernel.
format::capture::Launch stored_launch(const LaunchCall& launch);

}  // namespace warpglass::collect
