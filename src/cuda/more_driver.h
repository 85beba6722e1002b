#pragma once

#include "cuda/driver.h"

namespace warpglass::cuda {

// clang-format off
#define WARPGLASS_MORE_FUNCTIONS(X) \
  X(cuCtxGetFlags) X(cuEventElapsedTime) X(cuEventSynchronize) X(cuFuncGetParamInfo) \
  X(cuFuncSetAttribute) X(cuLaunchKernelEx) X(cuMemGetAddressRange) X(cuMemcpyAsync) \
  X(cuOccupancyMaxActiveBlocksPerMultiprocessor) X(cuPointerGetAttributes) X(cuGraphLaunch) \
  X(cuGraphMemcpyNodeGetParams) X(cuGraphMemsetNodeGetParams) X(cuGraphHostNodeGetParams) \
  X(cuGraphEventRecordNodeGetEvent) X(cuGraphEventWaitNodeGetEvent) X(cuGraphCreate) \
  X(cuGraphDestroy) X(cuGraphAddMemcpyNode) X(cuGraphAddMemsetNode) X(cuGraphAddHostNode) \
  X(cuGraphAddEventRecordNode) X(cuGraphAddEventWaitNode) X(cuGraphInstantiateWithFlags) \
  X(cuGraphExecDestroy) X(cuCtxSetCurrent) X(cuMemAddressReserve) X(cuMemCreate) X(cuMemMap) \
  X(cuMemSetAccess) X(cuMemcpy3DAsync) X(cuArray3DCreate) X(cuArray3DGetDescriptor) \
  X(cuMipmappedArrayCreate) X(cuMipmappedArrayGetLevel) X(cuTexObjectCreate) \
  X(cuTexObjectGetResourceDesc) X(cuTexObjectGetTextureDesc) X(cuTexObjectGetResourceViewDesc) \
  X(cuSurfObjectCreate) X(cuSurfObjectGetResourceDesc) X(cuLinkCreate) X(cuLinkAddData) \
  X(cuLinkComplete) X(cuLinkDestroy)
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
