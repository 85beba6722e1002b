#include "collect/counters/counters_mode.h"

#include <cupti_pcsampling.h>

#include <algorithm>
#include <cstring>
#include <thread>
#include <utility>

#include "collect/core/call_parameters.h"
#include "collect/core/worker_pool.h"
#include "collect/counters/kernel_log.h"
#include "collect/memory/program_threads.h"
#include "cuda/cupti_library.h"

namespace warpglass::collect {
namespace {

constexpr std::chrono::seconds kPatience{10};

thread_local bool is_adding_wait = false;

}  // namespace

CountersMode::CountersMode(format::Settings settings)
    : settings_(std::move(settings)),
      recording_(settings_.profile, settings_.selection, settings_.task),
      cubins_(recording_),
      selector_(settings_.selection, recording_),
      meters_(settings_, recording_, cubins_) {}

void CountersMode::watch(CUpti_CallbackFunc callback) {
  try {
    cuda::Cupti& cupti = cuda::Cupti::for_measuring();
    launches_.emplace(
        LaunchMeasurer::Services{selector_, meters_, kernels_, guard_, names_.emplace(cupti)});
    adopt_threads_of_nvidia();
    cupti.subscribe(callback, [this](auto& cause) { on_stop(cause); });
    set_up_kernel_log(settings_.task == format::Task::kSamples);
    for (const CUpti_CallbackId event :
         {CUPTI_CBID_RESOURCE_CONTEXT_CREATED, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING,
          CUPTI_CBID_RESOURCE_MODULE_LOADED, CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING}) {
      cupti.enable(CUPTI_CB_DOMAIN_RESOURCE, event);
    }
    cupti.enable_every_driver_call();
  } catch (const Error& error) {
    return meters_.note_unavailable("every GPU", error.what());
  }
  start_collector_thread([this] { keep_watch(); }).detach();
}

// It may come in the middle of a launch, on any thread, and the lock may never be released.
void CountersMode::on_stop(const std::string& cause) {
  recording_.note_stop(cause);
  launches_->let_output_go();
  guard_.give_up();
  GpuTurn::give_up_all();
}

void CountersMode::on_unmeasured_call(const CUpti_CallbackData& call) {
  if (call.functionName == nullptr) return;
  if (makes_stream_wait(call.functionName)) {
    if (call.callbackSite == CUPTI_API_ENTER) before_stream_waits(call.context);
    if (call.callbackSite == CUPTI_API_EXIT && std::exchange(is_adding_wait, false))
      --waits_being_added_;
  }
  guard_.on_call(call);
}

// Pausing a meter waits for all streams, so afterwards it would be too late.
void CountersMode::before_stream_waits(CUcontext context) {
  std::unique_lock lock(mutex_, std::defer_lock);
  if (context == nullptr || !lock_unless_stopped(lock, recording_) || finished_) return;
  meters_.pause_all();
  meters_.find(context);
  for (MeasuredContext& each : meters_.contexts()) each.earlier_work.note_may_wait();
  if (!std::exchange(is_adding_wait, true)) ++waits_being_added_;
}

// Until another thread's wait is in its stream, the GPU looks idle. If that call blocks, it is
// busy.
void CountersMode::await_other_threads_waits() const {
  const Clock::time_point deadline = Clock::now() + std::chrono::seconds(1);
  while (waits_being_added_ > 0 && Clock::now() < deadline) std::this_thread::yield();
}

bool CountersMode::on_call(CUpti_CallbackId id, const CUpti_CallbackData& call) {
  if (kernels_.removals() != 0 && call.functionName != nullptr) names_->on_call(call);
  const auto measured = measured_calls().find(id);
  if (measured == measured_calls().end()) {
    on_unmeasured_call(call);
    return false;
  }
  const CallKind kind = measured->second;
  const bool launches = kind == CallKind::kKernelLaunch || kind == CallKind::kGraphLaunch;
  if (call.callbackSite == CUPTI_API_ENTER) {
    const Clock::time_point start = Clock::now();
    if (!lock_unless_stopped(mutex_, recording_)) return false;
    await_other_threads_waits();
    if (launches) before_launch(id, call, kind == CallKind::kGraphLaunch, start);
    if (kind == CallKind::kGraphMade || kind == CallKind::kGraphUpdate) {
      before_graph_is_made(call.context, graph_of_call(kind, call).graph);
    }
    if (kind == CallKind::kCaptureStart) meters_.pause_all();
    if (kind == CallKind::kContextEnd && captures_ == 0) meters_.release_all();
    return false;
  }
  if (recording_.was_stopped()) return false;  // the call may have got no lock
  const std::lock_guard lock(mutex_, std::adopt_lock);
  if (launches) {
    launches_->after(id, call);
  } else {
    after_other_call(kind, call);
  }
  return meters_.take_first_start();
}

void CountersMode::after_other_call(CallKind kind, const CUpti_CallbackData& call) {
  const CUresult result = result_of(call);
  if (kind == CallKind::kCaptureEnd && ends_capture(result) && captures_ > 0) --captures_;
  if (result != CUDA_SUCCESS) return;
  if (kind == CallKind::kContextStart && captures_ == 0 && !has_ended()) {
    // The first parameter of each of these calls is where the context is put.
    meters_.start_early(meters_.find(**static_cast<CUcontext* const*>(call.functionParams)));
  }
  if (kind == CallKind::kCaptureStart) ++captures_;
  if (kind == CallKind::kProfilerStart) selector_.set_started(true);
  if (kind == CallKind::kProfilerStop) selector_.set_started(false);
  if (kind == CallKind::kGraphEnd) graphs_.erase(graph_of_call(kind, call).executable);
  if (kind == CallKind::kGraphMade || kind == CallKind::kGraphUpdate) {
    const GraphHandles handles = graph_of_call(kind, call);
    graphs_[handles.executable] = {.complete = false};  // in case it cannot be listed
    graphs_[handles.executable] = kernels_of_graph(handles.graph);
  }
}

// Unless counters are running now, the driver chains kernels so that they cannot be told apart.
void CountersMode::before_graph_is_made(CUcontext context, CUgraph graph) {
  if (has_ended() || context == nullptr || settings_.task != format::Task::kCounters) return;
  const GraphKernels kernels = kernels_of_graph(graph);
  const bool wanted = std::any_of(kernels.symbols.begin(), kernels.symbols.end(),
                                  [this](auto& name) { return selector_.matches(name); });
  if (!wanted || !launches_->obstacle_to(kernels, meters_.find(context), captures_ > 0).empty())
    return meters_.pause_all();
  try {
    meters_.start(meters_.find(context), {kernels.symbols.size() + kernels.copies, true});
  } catch (const Unmeasurable&) {
    meters_.pause_all();  // its launches will be counted as lost
  }
}

void CountersMode::before_launch(CUpti_CallbackId id, const CUpti_CallbackData& call, bool is_graph,
                                 Clock::time_point start) {
  if (recording_.is_full()) meters_.pause_all();
  if (has_ended() || call.context == nullptr ||
      (captures_ > 0 && is_being_captured(stream_of_launch(id, call)))) {
    return;
  }
  const GraphKernels single{{!is_graph && call.symbolName != nullptr ? call.symbolName : ""}};
  const GraphKernels& kernels =
      is_graph ? graphs_[graph_of_call(CallKind::kGraphLaunch, call).executable] : single;
  launches_->before({id, call, kernels, is_graph, captures_ > 0, start});
}

void CountersMode::on_module(const CUpti_ModuleResourceData& module) {
  if (module.pCubin == nullptr) return;
  const std::string_view cubin(module.pCubin, module.cubinSize);
  kernels_.add(module.moduleId, view_of(cubin));
  if (settings_.task != format::Task::kCounters) {
    const auto sum = CUPTI_SIZED_CALL(cuptiGetCubinCrc, CUpti_GetCubinCrcParams,
                                      .cubinSize = cubin.size(), .cubin = cubin.data());
    return cubins_.add(module.moduleId, static_cast<uint32_t>(sum.cubinCrc), view_of(cubin));
  }
  constexpr std::string_view kDeviceRuntime = "__cuda_syscall_cnp";
  if (memmem(cubin.data(), cubin.size(), kDeviceRuntime.data(), kDeviceRuntime.size()) != nullptr) {
    launches_->expect_kernel_of_driver();
  }
}

void CountersMode::on_resource(CUpti_CallbackId id, const CUpti_ResourceData& resource) {
  const auto* module = static_cast<const CUpti_ModuleResourceData*>(resource.resourceDescriptor);
  if (id == CUPTI_CBID_RESOURCE_MODULE_LOADED) return on_module(*module);
  if (id == CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING) {
    kernels_.remove(module->moduleId);
    return cubins_.remove(module->moduleId);
  }
  const bool created = id == CUPTI_CBID_RESOURCE_CONTEXT_CREATED;
  if (created && settings_.task != format::Task::kSamples) return;
  std::unique_lock lock(mutex_, std::defer_lock);
  if (!lock_unless_stopped(lock, recording_)) return;
  if (created) {
    meters_.find(resource.context);
  } else {
    meters_.remove(resource.context);
  }
}

// Saves, and hands the counters over, while the program does not launch, and speaks up if a launch
// hangs.
void CountersMode::keep_watch() {
  for (;; std::this_thread::sleep_for(std::chrono::milliseconds(50))) {
    if (recording_.was_stopped()) return guard_.give_up();  // a meter may have stopped it
    launches_->warn_of_long_launch();
    const std::unique_lock lock(mutex_, std::try_to_lock);
    if (!lock || captures_ > 0) continue;
    if (finished_) return;
    try {
      meters_.tick();
    } catch (const std::exception& error) {
      return tell_user(error.what());
    }
  }
}

void CountersMode::release() {
  if (recording_.was_stopped()) return;
  const std::unique_lock lock(mutex_, kPatience);
  if (lock) meters_.close_all();
}

void CountersMode::finish() {
  if (recording_.was_stopped()) return recording_.finish();
  const std::unique_lock lock(mutex_, kPatience);
  if (!lock) return;  // another thread's launch hangs, and the profile is incomplete
  finished_ = true;
  meters_.release_all();
  recording_.finish();
}

}  // namespace warpglass::collect
