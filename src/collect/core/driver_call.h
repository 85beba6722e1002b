#pragma once

#include <cupti_callbacks.h>

#include <algorithm>
#include <optional>
#include <string_view>

#include "collect/core/launch_call.h"

namespace warpglass::collect {

enum class CallKind : uint8_t {
  kOther,
  kKernelLaunch,
  kGraphLaunch,
  kGraphMade,
  kGraphUpdate,
  kGraphNodeChange,  // of an executable graph
  kGraphEnd,
  kCaptureStart,
  kCaptureEnd,
  kContextStart,
  kContextEnd,    // or a release of the primary context, which need not end it
  kGreenContext,  // its start or its end
  kProfilerStart,
  kProfilerStop,
  kCodeLoad,
  kCodeUnload,
  kKernelQuestion,
  kLimit,
  kAllocation,  // of the GPU's own memory
  kCopy,        // or a memset
  kSync,
  kStreamWait,  // makes a stream wait for the host, another process or a value
};

// Calls are known by their names, without suffixes such as _v2, since each release adds versions.
CallKind kind_of_call(std::string_view name);

// By the start of its name.
inline bool is_call_among(std::string_view name, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(starts, [&](auto start) { return name.starts_with(start); });
}

// The start or the end of one of the program's calls to the driver. All versions of a call, and its
// form for a default stream of each thread, begin with the same parameters.
struct DriverCall {
  CallKind kind;
  std::string_view name;
  const CUpti_CallbackData& data;

  [[nodiscard]] bool is_entering() const { return data.callbackSite == CUPTI_API_ENTER; }
  [[nodiscard]] CUcontext context() const { return data.context; }
  [[nodiscard]] uint32_t correlation() const { return data.correlationId; }
  // A word that is 0 at the call's start, and lasts to its end.
  [[nodiscard]] uint64_t& note() const { return *data.correlationData; }
  // Only at the call's end.
  [[nodiscard]] CUresult& result() const {
    return *static_cast<CUresult*>(data.functionReturnValue);
  }
  [[nodiscard]] bool has_succeeded() const {
    return !is_entering() && data.functionReturnValue != nullptr && result() == CUDA_SUCCESS;
  }
  // CUPTI shows the parameters as constant, but the driver does use what is written there.
  template <typename Parameters>
  [[nodiscard]] Parameters& parameters() const {
    return *static_cast<Parameters*>(const_cast<void*>(data.functionParams));
  }
  template <typename T>
  [[nodiscard]] T first_parameter() const {
    return parameters<T>();
  }

  [[nodiscard]] bool launches() const {
    return kind == CallKind::kKernelLaunch || kind == CallKind::kGraphLaunch;
  }
  [[nodiscard]] bool has_stream_of_thread() const;
  // Of a launch. The default stream is given as CU_STREAM_LEGACY or CU_STREAM_PER_THREAD.
  [[nodiscard]] CUstream stream() const;
  // Of a kernel's launch; empty for any other call.
  [[nodiscard]] std::string_view symbol() const;
  // The launch that the call makes, or puts into a graph's node. Nothing for the old calls that
  // take no arguments.
  [[nodiscard]] std::optional<LaunchCall> kernel() const;
  // Of the calls about graphs. A new one is there only at the end.
  [[nodiscard]] CUgraphExec executable() const;
  // Where it is made or updated.
  [[nodiscard]] CUgraph graph() const;
  // Of kGraphNodeChange.
  [[nodiscard]] CUgraphNode node() const;
  [[nodiscard]] CUcontext new_context() const { return *first_parameter<CUcontext*>(); }
  // Of kAllocation. For an array it is the most that its size allows.
  [[nodiscard]] size_t bytes_asked_for() const;
};

// Nothing if the driver does not tell.
std::optional<LaunchCall> kernel_of_node(CUgraphNode node);

}  // namespace warpglass::collect
