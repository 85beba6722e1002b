#pragma once

#include <cuda.h>

#include <vector>

#include "base/bytes.h"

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

// Launches `function` with the same shape, arguments and stream, but with none of the attributes
// that tie a launch to other work.
CUresult launch_like(const LaunchCall& launch, CUfunction function);

// As the kernel finds them in its constant bank.
Bytes packed_arguments(const LaunchCall& launch, CUfunction function);
// The values of those that have the size of a pointer, and so are no part of a structure.
std::vector<uint64_t> pointer_sized_arguments(ByteView packed, CUfunction function);

}  // namespace warpglass::collect
