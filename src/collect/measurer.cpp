#include "collect/measurer.h"

#include <cupti_pcsampling.h>

#include <algorithm>
#include <cstring>
#include <thread>
#include <utility>

#include "collect/cupti_library.h"
#include "collect/kernel_log.h"
#include "collect/worker_pool.h"

namespace warpglass::collect {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::seconds kPatience{10};
constexpr int kWatchedLaunches = 16;  // each ends a batch of counters
constexpr const char* kWaitingAdvice =
    "Kernels that wait for each other or for the host would wait for ever: leave them out with "
    "--exclude REGEX.";

// Whether this thread is in a launch that is being measured.
thread_local bool in_flight = false;

CUresult result_of(const CUpti_CallbackData& call) {
  return *static_cast<const CUresult*>(call.functionReturnValue);
}

}  // namespace

Measurer::Measurer(Settings settings)
    : settings_(std::move(settings)),
      recording_(settings_.profile, settings_.selection, settings_.task),
      cubins_(recording_),
      selector_(settings_.selection, recording_),
      rack_(settings_, recording_, cubins_) {}

void Measurer::watch(CUpti_CallbackFunc callback) {
  try {
    Cupti& cupti = Cupti::for_measuring();
    cupti.subscribe(callback, [this](auto& cause) { on_stop(cause); });
    set_up_kernel_log(settings_.task == format::Task::kSamples);
    for (const CUpti_CallbackId event :
         {CUPTI_CBID_RESOURCE_CONTEXT_CREATED, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING,
          CUPTI_CBID_RESOURCE_MODULE_LOADED, CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING}) {
      cupti.enable(CUPTI_CB_DOMAIN_RESOURCE, event);
    }
    for (const auto& [call, kind] : measured_calls())
      cupti.enable(CUPTI_CB_DOMAIN_DRIVER_API, call);
  } catch (const Error& error) {
    return rack_.note_unavailable("every GPU", error.what());
  }
  start_collector_thread([this] { keep_watch(); }).detach();
}

// It may come in the middle of a launch, on any thread, and the lock may never be released.
void Measurer::on_stop(const std::string& cause) {
  recording_.note_stop(cause);
  let_output_go();
  GpuTurn::give_up_all();
}

bool Measurer::on_call(CUpti_CallbackId id, const CUpti_CallbackData& call) {
  const CallKind kind = measured_calls().at(id);
  const bool launches = kind == CallKind::kKernelLaunch || kind == CallKind::kGraphLaunch;
  if (call.callbackSite == CUPTI_API_ENTER) {
    if (!lock_unless_stopped(mutex_, recording_)) return false;
    if (launches) before_launch(id, call, kind == CallKind::kGraphLaunch);
    if (kind == CallKind::kGraphMade || kind == CallKind::kGraphUpdate) {
      before_graph_is_made(call.context, graph_of_call(kind, call).graph);
    }
    if (kind == CallKind::kCaptureStart) rack_.pause_all();
    if (kind == CallKind::kContextEnd && captures_ == 0) rack_.release_all();
    return false;
  }
  if (recording_.was_stopped()) return false;  // the call may have got no lock
  const std::lock_guard lock(mutex_, std::adopt_lock);
  if (launches) {
    after_launch(id, call);
  } else {
    after_other_call(kind, call);
  }
  return rack_.take_first_start();
}

void Measurer::after_other_call(CallKind kind, const CUpti_CallbackData& call) {
  const CUresult result = result_of(call);
  if (kind == CallKind::kCaptureEnd && ends_capture(result) && captures_ > 0) --captures_;
  if (result != CUDA_SUCCESS) return;
  if (kind == CallKind::kContextStart && captures_ == 0 && !finished_) {
    // The first parameter of each of these calls is where the context is put.
    rack_.start_early(rack_.find(**static_cast<CUcontext* const*>(call.functionParams)));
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
void Measurer::before_graph_is_made(CUcontext context, CUgraph graph) {
  if (finished_ || context == nullptr || settings_.task != format::Task::kCounters) return;
  const GraphKernels kernels = kernels_of_graph(graph);
  const bool wanted = std::any_of(kernels.symbols.begin(), kernels.symbols.end(),
                                  [this](auto& name) { return selector_.matches(name); });
  if (!wanted || !obstacle_to(kernels, rack_.find(context)).empty()) return rack_.pause_all();
  try {
    rack_.start(rack_.find(context), {kernels.symbols.size() + kernels.copies, true});
  } catch (const Unmeasurable&) {
    rack_.pause_all();  // its launches will be counted as lost
  }
}

std::string Measurer::obstacle_to(const GraphKernels& kernels, MeasuredContext& context) {
  if (captures_ > 0)
    return "another stream was being captured into a graph, which waiting would end";
  if (!kernels.complete) return "its graph has conditional nodes, or cannot be looked into";
  const bool has_excluded = std::any_of(kernels.symbols.begin(), kernels.symbols.end(),
                                        [this](auto& name) { return selector_.excludes(name); });
  if (has_excluded) return "its graph also has a kernel that --exclude leaves out";
  // An excluded kernel may be waiting for one that the program launches after this.
  if (context.patience.count() == 0) return "";
  const ContextScope scope(context.handle);
  const bool idle = finishes_within(context.handle, context.patience);
  context.patience = std::chrono::milliseconds(idle ? 0 : 1);
  return idle ? "" : "a kernel that --exclude leaves out was still running";
}

void Measurer::before_launch(CUpti_CallbackId id, const CUpti_CallbackData& call, bool is_graph) {
  const CUstream stream = stream_of_launch(id, call);
  if (finished_ || call.context == nullptr || (captures_ > 0 && is_being_captured(stream))) return;
  const GraphKernels single{{!is_graph && call.symbolName != nullptr ? call.symbolName : ""}};
  const GraphKernels& kernels =
      is_graph ? graphs_[graph_of_call(CallKind::kGraphLaunch, call).executable] : single;
  Flight flight{&rack_.find(call.context)};
  rack_.claim_sampler(*flight.context);
  for (const std::string& symbol : kernels.symbols) {
    if (selector_.matches(symbol)) {
      flight.symbols.push_back(symbol);
    } else if (flight.context->patience.count() == 0 && selector_.excludes(symbol)) {
      flight.context->patience = std::chrono::seconds(2);
    }
  }
  if (!kernels.complete && selector_.peek(1) != 0) {
    rack_.missed().add("conditional graph nodes", "CUPTI cannot measure the kernels in them");
  }
  if (selector_.peek(flight.symbols.size()) == 0) return pass_over(flight, "");
  if (const std::string cause = obstacle_to(kernels, *flight.context); !cause.empty())
    return pass_over(flight, cause);
  if (stream != CU_STREAM_LEGACY && !std::exchange(warned_of_streams_, true)) {
    tell_user(fmt::format("the program uses streams, but measured kernels run one at a time.\n  {}",
                          kWaitingAdvice));
  }
  const Meter::Call size{kernels.symbols.size() + kernels.copies, is_graph,
                         kernel_of_launch(id, call).has_value()};
  flight_start_ = Clock::now();
  try {
    if (!rack_.start(*flight.context, size)) return pass_over(flight, "");
  } catch (const Unmeasurable& error) {
    return pass_over(flight, error.what());
  }
  flight_ = std::move(flight);
  in_flight = true;
  hold_back_replayed_output();
}

// An empty cause means that nothing is lost, or that the loss has been noted.
void Measurer::pass_over(const Flight& flight, const std::string& cause) {
  flight_start_ = Clock::time_point();
  for (const std::string& symbol : flight.symbols) {
    ++flight.context->launches;
    if (selector_.take() && !cause.empty()) rack_.missed().add(symbol, cause);
  }
  rack_.pause_all();
}

void Measurer::after_launch(CUpti_CallbackId id, const CUpti_CallbackData& call) {
  if (!std::exchange(in_flight, false)) return;
  const Flight flight = std::move(*flight_);
  flight_.reset();
  MeasuredContext& context = *flight.context;
  const ContextScope scope(context.handle);
  const CUresult ended = driver().cuCtxSynchronize();
  let_output_go();
  flight_start_ = Clock::time_point();
  std::vector<KernelRun> runs;
  if (context.logs_kernels) {
    runs = take_kernel_runs(call.correlationId);
  } else if (result_of(call) == CUDA_SUCCESS) {
    runs.push_back(kernel_of_launch(id, call).value());
  }
  if (ended != CUDA_SUCCESS) {
    pass_over(flight, fmt::format("the kernel failed (CUDA error {})", static_cast<int>(ended)));
  } else if (runs.empty() && result_of(call) == CUDA_SUCCESS) {
    pass_over(flight, "CUPTI did not report its launch. Another profiler may have taken it over");
  } else {
    for (KernelRun& run : runs) {
      if (run.symbol.empty() || !selector_.matches(run.symbol)) continue;
      ++context.launches;
      if (selector_.take()) run.number = context.launches;
    }
    if (launches_to_watch_for_driver_ > 0) {
      --launches_to_watch_for_driver_;
      runs.insert(runs.begin(), {.is_guess = true});
    }
    context.meter->after(std::move(runs));
    if (context.turn) context.turn->note_use();
    rack_.tick();
  }
}

void Measurer::hold_back_replayed_output() {
  const uint32_t runs = flight_->context->meter->replays();
  const std::lock_guard lock(output_mutex_);
  if (runs > 1 && kernels_may_print_ && !output_ && !recording_.was_stopped()) {
    output_.emplace(runs);
  }
}

void Measurer::let_output_go() {
  const std::lock_guard lock(output_mutex_);
  output_.reset();
}

void Measurer::on_module(const CUpti_ModuleResourceData& module) {
  if (module.pCubin == nullptr) return;
  const std::string_view cubin(module.pCubin, module.cubinSize);
  if (settings_.task != format::Task::kCounters) {
    const auto sum = CUPTI_SIZED_CALL(cuptiGetCubinCrc, CUpti_GetCubinCrcParams,
                                      .cubinSize = cubin.size(), .cubin = cubin.data());
    return cubins_.add(module.moduleId, static_cast<uint32_t>(sum.cubinCrc), view_of(cubin));
  }
  const auto names = [&](std::string_view symbol) {
    return memmem(cubin.data(), cubin.size(), symbol.data(), symbol.size()) != nullptr;
  };
  if (names("__cuda_syscall_cnp")) launches_to_watch_for_driver_ = kWatchedLaunches;
  if (kernels_may_print_ || !names("vprintf")) return;
  kernels_may_print_ = true;
  if (in_flight) hold_back_replayed_output();  // the launch itself loads the code
}

void Measurer::on_resource(CUpti_CallbackId id, const CUpti_ResourceData& resource) {
  const auto* module = static_cast<const CUpti_ModuleResourceData*>(resource.resourceDescriptor);
  if (id == CUPTI_CBID_RESOURCE_MODULE_LOADED) return on_module(*module);
  if (id == CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING) return cubins_.remove(module->moduleId);
  const bool created = id == CUPTI_CBID_RESOURCE_CONTEXT_CREATED;
  if (created && settings_.task != format::Task::kSamples) return;
  std::unique_lock lock(mutex_, std::defer_lock);
  if (!lock_unless_stopped(lock, recording_)) return;
  if (created) {
    rack_.find(resource.context);
  } else {
    rack_.remove(resource.context);
  }
}

// Saves, and hands the counters over, while the program does not launch, and speaks up if a launch
// hangs.
void Measurer::keep_watch() {
  for (bool warned = false;; std::this_thread::sleep_for(std::chrono::milliseconds(50))) {
    if (recording_.was_stopped()) return;
    const Clock::time_point start = flight_start_;
    if (!warned && start != Clock::time_point() && Clock::now() - start > kPatience) {
      warned = true;
      tell_user(fmt::format("a launch has been measured for {} s. It may just be long.\n  {}",
                            kPatience.count(), kWaitingAdvice));
    }
    const std::unique_lock lock(mutex_, std::try_to_lock);
    if (!lock || captures_ > 0) continue;
    if (finished_) return;
    try {
      rack_.tick();
    } catch (const std::exception& error) {
      return tell_user(error.what());
    }
  }
}

void Measurer::release() {
  if (recording_.was_stopped()) return;
  const std::unique_lock lock(mutex_, kPatience);
  if (lock) rack_.close_all();
}

void Measurer::finish() {
  if (recording_.was_stopped()) return recording_.finish();
  const std::unique_lock lock(mutex_, kPatience);
  if (!lock) return;  // another thread's launch hangs, and the profile is incomplete
  finished_ = true;
  rack_.release_all();
  recording_.finish();
}

}  // namespace warpglass::collect
