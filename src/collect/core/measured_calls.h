#pragma once

#include <cupti_callbacks.h>

#include <map>
#include <optional>

#include "collect/core/kernel_run.h"

// The driver's calls that matter to counters and samples, and what their parameters hold.
namespace warpglass::collect {

enum class CallKind : uint8_t {
  kKernelLaunch,
  kGraphLaunch,
  kGraphMade,
  kGraphUpdate,
  kGraphEnd,
  kCaptureStart,
  kCaptureEnd,
  kContextStart,
  kContextEnd,
  kProfilerStart,
  kProfilerStop,
};

const std::map<CUpti_CallbackId, CallKind>& measured_calls();

// Of a launch. The default stream is given as CU_STREAM_LEGACY or CU_STREAM_PER_THREAD.
CUstream stream_of_launch(CUpti_CallbackId id, const CUpti_CallbackData& call);

// Nothing for a graph, or for the old calls that take no block size. Once the call has succeeded,
// and so loaded the code, it also asks the driver about the kernel.
std::optional<KernelRun> kernel_of_launch(CUpti_CallbackId id, const CUpti_CallbackData& call);

bool is_being_captured(CUstream stream);
bool ends_capture(CUresult result);

struct GraphHandles {
  CUgraphExec executable = nullptr;
  CUgraph graph = nullptr;  // only where it is made or updated
};
GraphHandles graph_of_call(CallKind kind, const CUpti_CallbackData& call);

}  // namespace warpglass::collect
