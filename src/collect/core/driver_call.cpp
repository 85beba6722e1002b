#include "collect/core/driver_call.h"

#include <cupti.h>

#include "cuda/driver.h"

namespace warpglass::collect {
namespace {

template <typename Parameters>
LaunchCall launch_from(CUfunction function, const Parameters& given, void** extra) {
  return {function,
          {given.gridDimX, given.gridDimY, given.gridDimZ, given.blockDimX, given.blockDimY,
           given.blockDimZ, given.sharedMemBytes},
          given.kernelParams,
          extra};
}

template <typename Parameters>
LaunchCall launch_in_node(const Parameters& node) {
  return launch_from(node.func != nullptr ? node.func : reinterpret_cast<CUfunction>(node.kern),
                     node, node.extra);
}

std::optional<LaunchCall> launch_in(const DriverCall& call) {
  if (call.name == "cuLaunchKernel") {
    const auto& given = call.parameters<cuLaunchKernel_params>();
    LaunchCall launch = launch_from(given.f, given, given.extra);
    launch.config.hStream = given.hStream;
    return launch;
  }
  if (call.name == "cuLaunchCooperativeKernel") {
    const auto& given = call.parameters<cuLaunchCooperativeKernel_params>();
    LaunchCall launch = launch_from(given.f, given, nullptr);
    launch.config.hStream = given.hStream;
    launch.cooperative = true;
    return launch;
  }
  if (call.name == "cuLaunchKernelEx") {
    const auto& given = call.parameters<cuLaunchKernelEx_params>();
    if (given.config != nullptr)
      return LaunchCall{given.f, *given.config, given.kernelParams, given.extra};
  } else if (call.name == "cuGraphExecKernelNodeSetParams") {
    return launch_in_node(*call.parameters<cuGraphExecKernelNodeSetParams_v2_params>().nodeParams);
  } else if (call.name == "cuGraphExecNodeSetParams") {
    const auto& node = *call.parameters<cuGraphExecNodeSetParams_params>().nodeParams;
    if (node.type == CU_GRAPH_NODE_TYPE_KERNEL) return launch_in_node(node.kernel);
  }
  return std::nullopt;
}

}  // namespace

CallKind kind_of_call(std::string_view name) {
  using enum CallKind;
  const auto is = [name](std::initializer_list<std::string_view> names) {
    return std::ranges::find(names, name) != names.end();
  };
  const auto starts = [name](std::initializer_list<std::string_view> starts) {
    return is_call_among(name, starts);
  };
  if (is({"cuLaunchKernel", "cuLaunchKernelEx", "cuLaunchCooperativeKernel", "cuLaunch",
          "cuLaunchGrid", "cuLaunchGridAsync"}))
    return kKernelLaunch;
  if (is({"cuGraphLaunch"})) return kGraphLaunch;
  if (starts({"cuGraphInstantiate"})) return kGraphMade;
  if (is({"cuGraphExecUpdate"})) return kGraphUpdate;
  if (is({"cuGraphNodeSetEnabled"}) ||
      (starts({"cuGraphExec"}) && name.find("NodeSet") != std::string_view::npos))
    return kGraphNodeChange;
  if (is({"cuGraphExecDestroy"})) return kGraphEnd;
  if (starts({"cuStreamBeginCapture"})) return kCaptureStart;
  if (is({"cuStreamEndCapture"})) return kCaptureEnd;
  if (is({"cuDevicePrimaryCtxRetain", "cuCtxCreate"})) return kContextStart;
  if (is({"cuCtxDestroy", "cuCtxDetach", "cuDevicePrimaryCtxReset", "cuDevicePrimaryCtxRelease"}))
    return kContextEnd;
  if (is({"cuGreenCtxCreate", "cuGreenCtxDestroy"})) return kGreenContext;
  if (is({"cuProfilerStart"})) return kProfilerStart;
  if (is({"cuProfilerStop"})) return kProfilerStop;
  if (is({"cuLibraryLoadData", "cuLibraryLoadFromFile", "cuModuleLoad", "cuModuleLoadData",
          "cuModuleLoadDataEx", "cuModuleLoadFatBinary"}))
    return kCodeLoad;
  if (is({"cuLibraryUnload", "cuModuleUnload"})) return kCodeUnload;
  if (is({"cuFuncGetAttribute", "cuKernelGetAttribute"})) return kKernelQuestion;
  if (is({"cuCtxSetLimit", "cuCtxGetLimit"})) return kLimit;
  if (is({"cuMemAlloc", "cuMemAllocPitch", "cuMemCreate", "cuMemAllocAsync",
          "cuMemAllocFromPoolAsync", "cuArrayCreate", "cuArray3DCreate", "cuMipmappedArrayCreate"}))
    return kAllocation;
  if (starts({"cuMemcpy", "cuMemset"})) return kCopy;
  if (is({"cuStreamSynchronize", "cuCtxSynchronize", "cuEventSynchronize", "cuStreamWaitEvent"}))
    return kSync;
  if (starts({"cuStreamWaitValue", "cuStreamBatchMemOp", "cuLaunchHostFunc", "cuStreamAddCallback",
              "cuWaitExternalSemaphores"}))
    return kStreamWait;
  return kOther;
}

bool DriverCall::has_stream_of_thread() const {
  const std::string_view whole_name = data.functionName;
  return whole_name.ends_with("_ptsz") || whole_name.ends_with("_ptds");
}

CUstream DriverCall::stream() const {
  CUstream stream = kind == CallKind::kGraphLaunch
                        ? parameters<cuGraphLaunch_params>().hStream
                        : launch_in(*this).value_or(LaunchCall()).config.hStream;
  if (stream != nullptr) return stream;
  return has_stream_of_thread() ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
}

std::string_view DriverCall::symbol() const {
  return kind == CallKind::kKernelLaunch && data.symbolName != nullptr ? data.symbolName : "";
}

std::optional<LaunchCall> DriverCall::kernel() const {
  std::optional<LaunchCall> launch = launch_in(*this);
  if (launch && launches()) launch->config.hStream = stream();
  return launch;
}

CUgraphExec DriverCall::executable() const {
  return kind == CallKind::kGraphMade ? *first_parameter<CUgraphExec*>()
                                      : first_parameter<CUgraphExec>();
}

CUgraph DriverCall::graph() const { return parameters<cuGraphExecUpdate_v2_params>().hGraph; }

CUgraphNode DriverCall::node() const { return parameters<cuGraphNodeSetEnabled_params>().hNode; }

size_t DriverCall::bytes_asked_for() const {
  const auto of_array = [](const auto* array, size_t depth) -> size_t {
    constexpr size_t kWidestChannel = 4;
    return array->Width * std::max<size_t>(array->Height, 1) * std::max<size_t>(depth, 1) *
           array->NumChannels * kWidestChannel;
  };
  if (name == "cuMemAllocPitch") {
    const auto& rows = parameters<cuMemAllocPitch_v2_params>();
    return round_up(rows.WidthInBytes, 512) * rows.Height;
  }
  if (name == "cuArrayCreate") {
    const auto* array = parameters<cuArrayCreate_v2_params>().pAllocateArray;
    return array != nullptr ? of_array(array, 1) : 0;
  }
  if (name.starts_with("cuMem")) return parameters<cuMemAlloc_v2_params>().bytesize;
  const auto* array = parameters<cuArray3DCreate_v2_params>().pAllocateArray;
  return array != nullptr ? of_array(array, array->Depth) : 0;
}

std::optional<LaunchCall> kernel_of_node(CUgraphNode node) {
  CUDA_KERNEL_NODE_PARAMS kernel{};
  if (cuda::driver().cuGraphKernelNodeGetParams(node, &kernel) != CUDA_SUCCESS) return std::nullopt;
  return launch_in_node(kernel);
}

}  // namespace warpglass::collect
