#include "collect/timeline/activity.h"

#include <cupti_driver_cbid.h>

#include "base/error.h"
#include "collect/core/clock.h"
#include "collect/timeline/trivial_calls.h"
#include "cuda/driver.h"

#define ACTIVITY_FUNCTION(function) cupti_.find<decltype(function)>(#function)
#define NEWER_FUNCTION(function) cupti_.find_if_there<decltype(function)>(#function)
#define ACTIVITY_CALL(function, ...) \
  cupti_.check(ACTIVITY_FUNCTION(function)(__VA_ARGS__), #function)

namespace warpglass::collect::timeline {
namespace {

using LossKind = format::Loss::Kind;

Activity* the_activity = nullptr;  // CUPTI's callbacks carry no pointer

struct ActivityKind {
  CUpti_ActivityKind kind;
  const char* subject;
  bool is_of_calls = false;
};

constexpr std::array kActivityKinds{
    ActivityKind{CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, "kernels"},
    ActivityKind{CUPTI_ACTIVITY_KIND_MEMCPY, "copies"},
    ActivityKind{CUPTI_ACTIVITY_KIND_MEMCPY2, "copies between GPUs"},
    ActivityKind{CUPTI_ACTIVITY_KIND_MEMSET, "memsets"},
    ActivityKind{CUPTI_ACTIVITY_KIND_RUNTIME, "runtime calls", true},
    ActivityKind{CUPTI_ACTIVITY_KIND_DRIVER, "driver calls", true},
    ActivityKind{CUPTI_ACTIVITY_KIND_OVERHEAD, "the driver's loading and compiling"}};

// Gives whether CUPTI will time the graphs that kernels launch. It must come before CUDA has
// started.
bool ask_for_device_graphs(const cuda::Cupti& cupti) {
  auto* const ask = cupti.find_if_there<decltype(cuptiActivityEnableDeviceGraph)>(
      "cuptiActivityEnableDeviceGraph");
  // Older headers do not describe their records.
  return CUDA_VERSION >= 12080 && ask != nullptr && ask(1) == CUPTI_SUCCESS;
}

}  // namespace

Activity::Activity(Core& core, NvtxLog& nvtx, RecordEditor* editor)
    : cupti_(core.cupti),
      recording_(core.recording),
      names_(nvtx.names()),
      calls_{cupti_.call_names(CUPTI_CB_DOMAIN_RUNTIME_API), core.call_names},
      whole_graphs_(core.settings.timeline.whole_graphs),
      launch_names_(cupti_, core.graphs),
      device_launches_(whole_graphs_ && ask_for_device_graphs(cupti_)),
      records_(calls_, {names_, core.selector, launch_names_, device_launches_, editor}),
      writer_(recording_, nvtx, editor) {
  const bool is_first = std::exchange(the_activity, this) == nullptr;
  set_buffer_attributes(true);
  // These two must come before any record is switched on. Another profiler may have changed them
  // since an earlier recording, but CUPTI may refuse them while that one's paging is still on.
  for (const CUptiResult result :
       {ACTIVITY_FUNCTION(cuptiActivityRegisterTimestampCallback)(now_ns),
        ACTIVITY_FUNCTION(cuptiSetThreadIdType)(CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM)}) {
    if (is_first) cupti_.check(result, "setting its clock and thread ids");
  }
  ACTIVITY_CALL(cuptiActivityRegisterCallbacks, on_buffer_wanted, on_buffer_filled);
}

// Pinned memory keeps the times of the kernels before one that faults. All three may be refused.
void Activity::set_buffer_attributes(bool ours) {
  const auto set = [&](CUpti_ActivityAttribute attribute, bool value) {
    uint8_t on = value ? 1 : 0;
    size_t size = sizeof on;
    ACTIVITY_FUNCTION(cuptiActivitySetAttribute)(attribute, &size, &on);
  };
  set(CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER, ours);
  set(CUPTI_ACTIVITY_ATTR_PER_THREAD_ACTIVITY_BUFFER, ours);
  set(CUPTI_ACTIVITY_ATTR_MEM_ALLOCATION_TYPE_HOST_PINNED, true);
}

void Activity::on_buffer_wanted(uint8_t** buffer, size_t* size, size_t* most_records) {
  *buffer = the_activity->buffers_.take();
  *size = *buffer != nullptr ? ActivityBuffers::kBytes : 0;
  *most_records = 0;
}

void Activity::on_buffer_filled(CUcontext, uint32_t, uint8_t* buffer, size_t, size_t used) {
  if (buffer == nullptr) return;
  try {
    the_activity->read_buffer(buffer, used);
    the_activity->buffers_.give_back(buffer, used);
  } catch (const std::exception& error) {
    tell_user(error.what());
  }
}

void Activity::read_buffer(uint8_t* buffer, size_t used) {
  const auto next = ACTIVITY_FUNCTION(cuptiActivityGetNextRecord);
  const std::lock_guard lock(mutex_);
  if (is_ignoring_) return;
  for (CUpti_Activity* record = nullptr; next(buffer, used, &record) == CUPTI_SUCCESS;) {
    if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
      latest_launch_ = std::max<uint32_t>(
          latest_launch_, reinterpret_cast<const CUpti_ActivityKernel9*>(record)->correlationId);
    }
    const auto* call = reinterpret_cast<const CUpti_ActivityAPI*>(record);
    if (record->kind == CUPTI_ACTIVITY_KIND_DRIVER &&
        call->cbid == CUPTI_DRIVER_TRACE_CBID_cuDriverGetVersion) {
      awaits_own_call_ = false;
    } else {
      records_.add(*record, writer_.batch());
    }
  }
  writer_.write_if_full();
}

void Activity::enable(CUpti_ActivityKind kind, const char* subject) {
  try {
    ACTIVITY_CALL(cuptiActivityEnable, kind);
  } catch (const Error& error) {
    recording_.write(format::Loss{LossKind::kPartUnavailable, subject, error.what()});
  }
}

void Activity::follow_allocations(bool on) {
  if (on) return enable(CUPTI_ACTIVITY_KIND_MEMORY2, "allocations");
  ACTIVITY_FUNCTION(cuptiActivityDisable)(CUPTI_ACTIVITY_KIND_MEMORY2);
}

void Activity::start(bool with_calls) {
  {
    const std::lock_guard lock(mutex_);
    records_.note_window_edge(now_ns(), writer_.batch());
  }
  for (const auto& each : kActivityKinds) {
    if (with_calls || !each.is_of_calls) enable(each.kind, each.subject);
  }
  if (whole_graphs_) enable(CUPTI_ACTIVITY_KIND_GRAPH_TRACE, "whole graphs");
  if (!with_calls) return;
  // The other way round, switching single calls on, works only within cuInit.
  const auto leave_out = [](const std::vector<std::string>& names, auto* switch_call) {
    for (CUpti_CallbackId id = 1; switch_call != nullptr && id < names.size(); ++id) {
      if (is_trivial_call(names[id])) switch_call(id, 0);
    }
  };
  leave_out(calls_.runtime, NEWER_FUNCTION(cuptiActivityEnableRuntimeApi));
  leave_out(calls_.driver, NEWER_FUNCTION(cuptiActivityEnableDriverApi));
}

void Activity::start_paging() {
  static bool has_tried = false;  // it stays on for later recordings
  if (std::exchange(has_tried, true)) return;
  std::vector<CUpti_ActivityUnifiedMemoryCounterConfig> counters;
  for (const auto kind : {CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD,
                          CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOH,
                          CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOD,
                          CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_CPU_PAGE_FAULT_COUNT,
                          CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_GPU_PAGE_FAULT,
                          CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_THRASHING,
                          CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_THROTTLING}) {
    counters.push_back(
        {CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_SCOPE_PROCESS_ALL_DEVICES, kind, 0, 1});
  }
  try {
    ACTIVITY_CALL(cuptiActivityConfigureUnifiedMemoryCounter, counters.data(),
                  static_cast<uint32_t>(counters.size()));
    ACTIVITY_CALL(cuptiActivityEnable, CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER);
  } catch (const Error& error) {
    recording_.write(format::Loss{LossKind::kPartUnavailable,
                                  "unified-memory faults and migrations", error.what()});
  }
}

void Activity::stop_calls() {
  for (const auto& each : kActivityKinds) {
    if (each.is_of_calls) ACTIVITY_FUNCTION(cuptiActivityDisable)(each.kind);
  }
}

void Activity::stop() {
  for (const auto& each : kActivityKinds) {
    if (!each.is_of_calls) ACTIVITY_FUNCTION(cuptiActivityDisable)(each.kind);
  }
  if (whole_graphs_) ACTIVITY_FUNCTION(cuptiActivityDisable)(CUPTI_ACTIVITY_KIND_GRAPH_TRACE);
  // Paging stays on, since switching it off holds up the program for seconds.
  const std::lock_guard lock(mutex_);
  records_.note_window_edge(now_ns(), writer_.batch());
}

void Activity::ignore_the_rest() {
  const std::lock_guard lock(mutex_);
  is_ignoring_ = true;
}

void Activity::write_with_losses(const char* untimed_cause) {
  size_t dropped = 0;
  ACTIVITY_FUNCTION(cuptiActivityGetNumDroppedRecords)(nullptr, 0, &dropped);
  const std::lock_guard lock(mutex_);
  writer_.write();
  for (const auto& [kind, count] : records_.take_untimed()) {
    recording_.write(format::Loss{LossKind::kRecordsDropped, kind, untimed_cause, count});
  }
  for (const format::Loss& loss : device_launches_.take_losses()) recording_.write(loss);
  if (dropped == 0) return;
  recording_.write(format::Loss{LossKind::kRecordsDropped, "records of the timeline",
                                "they came faster than they could be written", dropped});
}

void Activity::flush() {
  ACTIVITY_FUNCTION(cuptiActivityFlushAll)(0);
  write_with_losses("the GPU gave no times for them, as happens after a fault");
}

void Activity::flush_all(const char* cause) {
  flush();
  ACTIVITY_FUNCTION(cuptiActivityFlushAll)(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  write_with_losses(cause);
}

bool Activity::was_taken_over() {
  // CUPTI does not tell, so we make a call and see whether its record arrives.
  if (ACTIVITY_FUNCTION(cuptiActivityEnable)(CUPTI_ACTIVITY_KIND_DRIVER) != CUPTI_SUCCESS)
    return false;
  if (auto* const switch_call = NEWER_FUNCTION(cuptiActivityEnableDriverApi)) {
    switch_call(CUPTI_DRIVER_TRACE_CBID_cuDriverGetVersion, 1);
  }
  awaits_own_call_ = true;
  int version = 0;
  cuda::driver().cuDriverGetVersion(&version);
  ACTIVITY_FUNCTION(cuptiActivityDisable)(CUPTI_ACTIVITY_KIND_DRIVER);
  ACTIVITY_FUNCTION(cuptiActivityFlushAll)(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  return awaits_own_call_;
}

void Activity::name_stream(CUstream stream, std::string name) {
  CUcontext context = nullptr;
  cuda::driver().cuCtxGetCurrent(&context);
  const auto find_id = ACTIVITY_FUNCTION(cuptiGetStreamIdEx);
  uint32_t id = 0;
  if (find_id(context, stream, 0, &id) == CUPTI_SUCCESS ||
      find_id(nullptr, stream, 0, &id) == CUPTI_SUCCESS) {
    names_.label_stream(id, std::move(name));
  }
}

void Activity::add(const format::timeline::Batch& more) {
  const std::lock_guard lock(mutex_);
  writer_.add(more);
}

}  // namespace warpglass::collect::timeline

#undef ACTIVITY_CALL
#undef NEWER_FUNCTION
#undef ACTIVITY_FUNCTION
