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
CUcontext awaited_context(const DriverCall& call) {
  const bool names_one = call.data.functionName == std::string_view("cuCtxSynchronize_v2") &&
                         call.first_parameter<CUcontext>() != nullptr;
  return names_one ? call.first_parameter<CUcontext>() : call.context();
}

}  // namespace

Syncs::Syncs(const cuda::Cupti& cupti)
    : context_id_(cupti.find<decltype(cuptiGetContextId)>("cuptiGetContextId")),
      device_id_(cupti.find<decltype(cuptiGetDeviceId)>("cuptiGetDeviceId")),
      stream_id_(cupti.find<decltype(cuptiGetStreamIdEx)>("cuptiGetStreamIdEx")) {}

void Syncs::on_call(const DriverCall& call, bool is_recording) {
  if (call.is_entering() && is_recording) call.note() = now_ns();
  if (!is_recording || call.note() == 0 || !call.has_succeeded()) return;
  Sync sync{call.note(), now_ns(), call.correlation(), Sync::Kind::kContext};
  const auto note_stream = [&](CUstream stream) {
    const uint8_t per_thread = call.has_stream_of_thread() ? 1 : 0;
    if (stream_id_(call.context(), stream, per_thread, &sync.stream) != CUPTI_SUCCESS)
      stream_id_(nullptr, stream, per_thread, &sync.stream);
  };
  if (call.name == "cuStreamSynchronize") {
    sync.kind = Sync::Kind::kStream;
    note_stream(call.first_parameter<CUstream>());
  } else if (call.name == "cuEventSynchronize") {
    sync.kind = Sync::Kind::kEvent;
    sync.event = event_id(call.first_parameter<CUevent>());
  } else if (call.name == "cuStreamWaitEvent") {
    const auto& wait = call.parameters<cuStreamWaitEvent_params>();
    sync.kind = Sync::Kind::kStreamWaitsForEvent;
    note_stream(wait.hStream);
    sync.event = event_id(wait.hEvent);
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
