#include "collect/core/measured_calls.h"

#include <cupti.h>

#include <algorithm>
#include <span>
#include <string_view>

#include "collect/core/call_parameters.h"
#include "cuda/driver.h"

namespace warpglass::collect {
namespace {

// The runtime passes a CUkernel in place of a CUfunction.
double kernel_attribute(CUfunction function, CUfunction_attribute which) {
  int value = 0;
  CUdevice device = 0;
  const bool known =
      cuda::driver().cuFuncGetAttribute(&value, which, function) == CUDA_SUCCESS ||
      (cuda::driver().cuCtxGetDevice(&device) == CUDA_SUCCESS &&
       cuda::driver().cuKernelGetAttribute(&value, which, reinterpret_cast<CUkernel>(function),
                                           device) == CUDA_SUCCESS);
  return known ? value : kUnknownFact;
}

template <typename Shape>
KernelRun describe_launch(const CUpti_CallbackData& call, CUfunction function, const Shape& shape) {
  KernelRun run{.symbol = call.symbolName != nullptr ? call.symbolName : "",
                .grid = {shape.gridDimX, shape.gridDimY, shape.gridDimZ},
                .block = {shape.blockDimX, shape.blockDimY, shape.blockDimZ},
                .dynamic_shared_bytes = 1.0 * shape.sharedMemBytes};
  if (call.callbackSite == CUPTI_API_ENTER) return run;
  constexpr double kFewestRegisters = 16;  // that a launch is given
  run.registers =
      std::max(kernel_attribute(function, CU_FUNC_ATTRIBUTE_NUM_REGS), kFewestRegisters);
  run.static_shared_bytes = kernel_attribute(function, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
  run.cluster_size = kernel_attribute(function, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH) *
                     kernel_attribute(function, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT) *
                     kernel_attribute(function, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH);
  return run;
}

KernelRun describe_launch(const CUpti_CallbackData& call, const cuLaunchKernelEx_params& launch) {
  KernelRun run = describe_launch(call, launch.f, *launch.config);
  for (const CUlaunchAttribute& each : std::span(launch.config->attrs, launch.config->numAttrs)) {
    if (each.id != CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION) continue;
    const auto& cluster = each.value.clusterDim;
    run.cluster_size = 1.0 * cluster.x * cluster.y * cluster.z;
  }
  return run;
}

}  // namespace

#define DRIVER_CALL(name) CUPTI_DRIVER_TRACE_CBID_##name
#define BOTH_CALLS(name) DRIVER_CALL(name), DRIVER_CALL(name##_ptsz)

const std::map<CUpti_CallbackId, CallKind>& measured_calls() {
  // It is never destroyed, since the program may call the driver from its own destructors.
  static const auto* const table = [] {
    auto* kinds = new std::map<CUpti_CallbackId, CallKind>;
    const auto add = [&](CallKind kind, std::initializer_list<CUpti_CallbackId> calls) {
      for (const CUpti_CallbackId call : calls) kinds->emplace(call, kind);
    };
    add(CallKind::kKernelLaunch, {BOTH_CALLS(cuLaunchKernel), BOTH_CALLS(cuLaunchKernelEx),
                                  BOTH_CALLS(cuLaunchCooperativeKernel), DRIVER_CALL(cuLaunch),
                                  DRIVER_CALL(cuLaunchGrid), DRIVER_CALL(cuLaunchGridAsync)});
    add(CallKind::kGraphLaunch, {BOTH_CALLS(cuGraphLaunch)});
    add(CallKind::kGraphMade,
        {DRIVER_CALL(cuGraphInstantiate), DRIVER_CALL(cuGraphInstantiate_v2),
         DRIVER_CALL(cuGraphInstantiateWithFlags), BOTH_CALLS(cuGraphInstantiateWithParams)});
    add(CallKind::kGraphUpdate,
        {DRIVER_CALL(cuGraphExecUpdate), DRIVER_CALL(cuGraphExecUpdate_v2)});
    add(CallKind::kGraphEnd, {DRIVER_CALL(cuGraphExecDestroy)});
    add(CallKind::kCaptureStart,
        {BOTH_CALLS(cuStreamBeginCapture), BOTH_CALLS(cuStreamBeginCapture_v2),
         BOTH_CALLS(cuStreamBeginCaptureToGraph)});
    add(CallKind::kCaptureEnd, {BOTH_CALLS(cuStreamEndCapture)});
    add(CallKind::kContextStart,
        {DRIVER_CALL(cuDevicePrimaryCtxRetain), DRIVER_CALL(cuCtxCreate_v2),
         DRIVER_CALL(cuCtxCreate_v3), DRIVER_CALL(cuCtxCreate_v4)});
    add(CallKind::kContextEnd,
        {DRIVER_CALL(cuCtxDestroy), DRIVER_CALL(cuCtxDestroy_v2), DRIVER_CALL(cuCtxDetach),
         DRIVER_CALL(cuDevicePrimaryCtxReset), DRIVER_CALL(cuDevicePrimaryCtxReset_v2),
         DRIVER_CALL(cuDevicePrimaryCtxRelease), DRIVER_CALL(cuDevicePrimaryCtxRelease_v2)});
    add(CallKind::kProfilerStart, {DRIVER_CALL(cuProfilerStart)});
    add(CallKind::kProfilerStop, {DRIVER_CALL(cuProfilerStop)});
    return kinds;
  }();
  return *table;
}

// The calls for a default stream of each thread have the parameters of the plain ones.
CUstream stream_of_launch(CUpti_CallbackId id, const CUpti_CallbackData& call) {
  CUstream stream = nullptr;
  switch (id) {
    case DRIVER_CALL(cuLaunchKernel):
    case DRIVER_CALL(cuLaunchKernel_ptsz):
      stream = parameters_of<cuLaunchKernel_params>(call).hStream;
      break;
    case DRIVER_CALL(cuLaunchKernelEx):
    case DRIVER_CALL(cuLaunchKernelEx_ptsz):
      if (const auto* config = parameters_of<cuLaunchKernelEx_params>(call).config) {
        stream = config->hStream;
      }
      break;
    case DRIVER_CALL(cuLaunchCooperativeKernel):
    case DRIVER_CALL(cuLaunchCooperativeKernel_ptsz):
      stream = parameters_of<cuLaunchCooperativeKernel_params>(call).hStream;
      break;
    case DRIVER_CALL(cuGraphLaunch):
    case DRIVER_CALL(cuGraphLaunch_ptsz):
      stream = parameters_of<cuGraphLaunch_params>(call).hStream;
      break;
    default:
      break;
  }
  if (stream != nullptr) return stream;
  return std::string_view(call.functionName).ends_with("_ptsz") ? CU_STREAM_PER_THREAD
                                                                : CU_STREAM_LEGACY;
}

std::optional<KernelRun> kernel_of_launch(CUpti_CallbackId id, const CUpti_CallbackData& call) {
  switch (id) {
    case DRIVER_CALL(cuLaunchKernel):
    case DRIVER_CALL(cuLaunchKernel_ptsz): {
      const auto& launch = parameters_of<cuLaunchKernel_params>(call);
      return describe_launch(call, launch.f, launch);
    }
    case DRIVER_CALL(cuLaunchCooperativeKernel):
    case DRIVER_CALL(cuLaunchCooperativeKernel_ptsz): {
      const auto& launch = parameters_of<cuLaunchCooperativeKernel_params>(call);
      return describe_launch(call, launch.f, launch);
    }
    case DRIVER_CALL(cuLaunchKernelEx):
    case DRIVER_CALL(cuLaunchKernelEx_ptsz): {
      const auto& launch = parameters_of<cuLaunchKernelEx_params>(call);
      return launch.config != nullptr ? std::optional(describe_launch(call, launch)) : std::nullopt;
    }
    default:
      return std::nullopt;
  }
}

bool is_being_captured(CUstream stream) {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  return stream != CU_STREAM_LEGACY &&
         cuda::driver().cuStreamIsCapturing(stream, &status) == CUDA_SUCCESS &&
         status != CU_STREAM_CAPTURE_STATUS_NONE;
}

bool ends_capture(CUresult result) {
  return result == CUDA_SUCCESS || result == CUDA_ERROR_STREAM_CAPTURE_INVALIDATED ||
         result == CUDA_ERROR_STREAM_CAPTURE_UNJOINED;
}

// All calls of one kind start with the same parameters.
GraphHandles graph_of_call(CallKind kind, const CUpti_CallbackData& call) {
  if (kind == CallKind::kGraphMade) {
    const auto& made = parameters_of<cuGraphInstantiateWithFlags_params>(call);
    return {call.callbackSite == CUPTI_API_EXIT ? *made.phGraphExec : nullptr, made.hGraph};
  }
  if (kind == CallKind::kGraphUpdate) {
    const auto& update = parameters_of<cuGraphExecUpdate_v2_params>(call);
    return {update.hGraphExec, update.hGraph};
  }
  return {parameters_of<CUgraphExec>(call)};
}

}  // namespace warpglass::collect
