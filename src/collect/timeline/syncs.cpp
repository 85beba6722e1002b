#include "collect/timeline/syncs.h"

#include <cupti.h>

#include <utility>

#include "collect/core/clock.h"

namespace warpglass::collect::timeline {
namespace {

uint32_t event_id(CUevent event) {
  return static_cast<uint32_t>(reinterpret_cast<uintptr_t>(event) / alignof(void*));
}

// From CUDA 13 on, a thread can wait for a context that is not its own.
CUcontext awaited_context(const CUpti_CallbackData& call) {
  if (call.functionName != std::string_view("cuCtxSynchronize_v2")) return call.context;
  CUcontext named = *static_cast<const CUcontext*>(call.functionParams);
  return named != nullptr ? named : call.context;
}

}  // namespace

Syncs::Syncs(const cuda::Cupti& cupti)
    : context_id_(cupti.find<decltype(cuptiGetContextId)>("cuptiGetContextId")),
      device_id_(cupti.find<decltype(cuptiGetDeviceId)>("cuptiGetDeviceId")),
      stream_id_(cupti.find<decltype(cuptiGetStreamIdEx)>("cuptiGetStreamIdEx")) {}

Syncs::Sync::Kind Syncs::kind_of(std::string_view driver_call) {
  if (driver_call == "cuStreamSynchronize") return Sync::Kind::kStream;
  if (driver_call == "cuCtxSynchronize") return Sync::Kind::kContext;
  if (driver_call == "cuEventSynchronize") return Sync::Kind::kEvent;
  return driver_call == "cuStreamWaitEvent" ? Sync::Kind::kStreamWaitsForEvent
                                            : Sync::Kind::kUnknown;
}

void Syncs::on_call(Sync::Kind kind, const CUpti_CallbackData& call, bool is_recording) {
  if (call.callbackSite == CUPTI_API_ENTER) {
    *call.correlationData = is_recording ? now_ns() : 0;
    return;
  }
  Sync sync{*call.correlationData, now_ns(), call.correlationId, kind};
  const CUresult result = *static_cast<const CUresult*>(call.functionReturnValue);
  if (!is_recording || sync.start_ns == 0 || result != CUDA_SUCCESS) return;
  // The forms for per-thread default streams have the same parameters.
  const auto note_stream = [&](CUstream stream) {
    const bool per_thread = std::string_view(call.functionName).ends_with("_ptsz");
    if (stream_id_(call.context, stream, per_thread ? 1 : 0, &sync.stream) != CUPTI_SUCCESS) {
      stream_id_(nullptr, stream, per_thread ? 1 : 0, &sync.stream);
    }
  };
  if (kind == Sync::Kind::kStream) {
    note_stream(static_cast<const cuStreamSynchronize_params*>(call.functionParams)->hStream);
  } else if (kind == Sync::Kind::kEvent) {
    sync.event =
        event_id(static_cast<const cuEventSynchronize_params*>(call.functionParams)->hEvent);
  } else if (kind == Sync::Kind::kStreamWaitsForEvent) {
    const auto* wait = static_cast<const cuStreamWaitEvent_params*>(call.functionParams);
    note_stream(wait->hStream);
    sync.event = event_id(wait->hEvent);
  }
  if (CUcontext context = awaited_context(call)) {
    context_id_(context, &sync.context);
    device_id_(context, &sync.gpu);
  }
  const std::lock_guard lock(mutex_);
  ended_.push_back(sync);
}

std::vector<Syncs::Sync> Syncs::take() {
  const std::lock_guard lock(mutex_);
  return std::exchange(ended_, {});
}

}  // namespace warpglass::collect::timeline
