#include "collect/core/collector.h"

#include <pthread.h>

#include <cupti_activity.h>
#include <semaphore.h>

#include <cstdlib>
#include <set>
#include <utility>

#include "collect/core/clock.h"
#include "collect/core/guest.h"
#include "collect/core/nvtx_log.h"
#include "collect/core/sudden_end.h"
#include "cuda/driver.h"

namespace warpglass::collect {
namespace {

constexpr uint64_t kTickNs = 50'000'000;

// One recording. It is never destroyed: a callback may be on its way when it ends.
class Collector {
 public:
  Collector(format::Settings settings, Recording& recording, const cuda::Cupti& cupti, bool is_late)
      : core_(std::move(settings), recording, cupti, is_late) {
    sem_init(&wake_, 0, 0);
  }

  // Throws Error if CUPTI refuses.
  void start(const ModeType& type);
  void finish(Ending ending);
  void detach();
  void switch_on(bool on);
  // Null until it has been made.
  [[nodiscard]] Mode* mode() const { return mode_; }

 private:
  void on_callback(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data);
  void on_call(const DriverCall& call);
  void on_resource(CUpti_CallbackId id, const CUpti_ResourceData& resource);
  void on_cupti_stopped(const std::string& cause);
  void tick_until_finished();

  Core core_;
  std::atomic<Mode*> mode_ = nullptr;
  sem_t wake_{};
  std::mutex finishing_;
  std::atomic<bool> is_finished_ = false;
};

std::mutex starting;
std::atomic<Collector*> running = nullptr;
// A call that began in an earlier recording is never reported to end.
thread_local const Collector* collector_of_open_calls = nullptr;

template <typename Work>
void with_running_mode(Work work) noexcept {
  as_guest([&] {
    Collector* const collector = running;
    if (collector != nullptr && collector->mode() != nullptr) work(*collector);
  });
}

// A signal handler may call exit() within an NVTX call, which holds a lock that finishing needs.
void finish_at_exit() {
  if (nvtx_depth == 0) with_running_mode([](Collector& each) { each.finish(Ending::kExit); });
  take_deferred_signal();
}

void save_at_exit() {
  if (nvtx_depth == 0) with_running_mode([](Collector& each) { each.mode()->save_at_exit(); });
}

// CUPTI does not tell of those that were made before it came. These are the ones that can be found.
std::set<CUcontext> known_contexts() {
  std::set<CUcontext> contexts;
  if (CUcontext current = nullptr; cuda::driver().cuCtxGetCurrent(&current) == CUDA_SUCCESS)
    contexts.insert(current);
  for (const cuda::Gpu& gpu : cuda::all_gpus()) contexts.insert(cuda::primary_context(gpu.device));
  contexts.erase(nullptr);
  return contexts;
}

void Collector::start(const ModeType& type) {
  core_.cupti.subscribe(
      [this](auto domain, auto id, const void* data) { on_callback(domain, id, data); },
      [this](const std::string& cause) { on_cupti_stopped(cause); });
  // Not the whole domain: some of its events come with no data.
  for (const CUpti_CallbackId event :
       {CUPTI_CBID_RESOURCE_CONTEXT_CREATED, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING,
        CUPTI_CBID_RESOURCE_MODULE_LOADED, CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING}) {
    core_.cupti.enable(CUPTI_CB_DOMAIN_RESOURCE, event);
  }
  if (!core_.settings.selection.from_start)
    core_.watch({CallKind::kProfilerStart, CallKind::kProfilerStop});
  // The buffers of an earlier recording must go back to it, before the mode takes over the records.
  if (core_.is_late) {
    core_.cupti.find<decltype(cuptiActivityFlushAll)>("cuptiActivityFlushAll")(
        CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  }
  mode_ = type.make(core_);
  // Handlers run last to first, so this one runs after all of the program's that come later.
  std::atexit(finish_at_exit);
  if (core_.is_late) {
    for (CUcontext context : known_contexts()) mode()->on_context_made(context);
  }
  mode()->start();
  delay_sudden_end(wake_);
  start_collector_thread([this] { tick_until_finished(); }).detach();
}

void Collector::on_callback(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
  if (mode() == nullptr) return;
  if (domain == CUPTI_CB_DOMAIN_RESOURCE) {
    // Our own calls to the driver can make it load the program's code, so they count too.
    const bool was_inside = std::exchange(inside_collector, false);
    as_guest([&] { on_resource(id, *static_cast<const CUpti_ResourceData*>(data)); });
    inside_collector = was_inside;
  } else if (id < core_.call_kinds.size() && !inside_collector) {
    within_call([&] {
      on_call({core_.call_kinds[id], core_.call_names[id],
               *static_cast<const CUpti_CallbackData*>(data)});
    });
    if (open_calls == 0) take_deferred_signal();
  }
}

void Collector::on_call(const DriverCall& call) {
  if (std::exchange(collector_of_open_calls, this) != this) open_calls = 0;
  if (call.is_entering()) {
    open_calls = open_calls + 1;
    call.note() = 0;
    attempt([&] { mode()->on_call(call); });
    return core_.solo.on_call(call);
  }
  // Such as the call in which the driver loaded us, which ends without having begun.
  if (open_calls == 0) return;
  core_.solo.on_call(call);
  if (call.has_succeeded()) {
    attempt([&] { core_.graphs.after_call(call); });
    const bool switches =
        call.kind == CallKind::kProfilerStart || call.kind == CallKind::kProfilerStop;
    if (switches && !core_.settings.selection.from_start)
      core_.selector.switch_on(call.kind == CallKind::kProfilerStart);
  }
  attempt([&] { mode()->on_call(call); });
  open_calls = open_calls - 1;
}

void Collector::on_resource(CUpti_CallbackId id, const CUpti_ResourceData& resource) {
  const auto* module = static_cast<const CUpti_ModuleResourceData*>(resource.resourceDescriptor);
  if (id == CUPTI_CBID_RESOURCE_MODULE_LOADED || id == CUPTI_CBID_RESOURCE_MODULE_PROFILED) {
    if (module == nullptr || module->pCubin == nullptr) return;
    mode()->on_module_loaded(resource.context, module->moduleId,
                             view_of({module->pCubin, module->cubinSize}));
  } else if (id == CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING) {
    core_.code.remove(module->moduleId);
  } else if (id == CUPTI_CBID_RESOURCE_CONTEXT_CREATED) {
    mode()->on_context_made(resource.context);
  } else if (id == CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING) {
    mode()->on_context_ending(resource.context);
    core_.code.remove_all_of(resource.context);
  } else {
    mode()->on_graph_event(id, resource.resourceDescriptor);
  }
}

void Collector::on_cupti_stopped(const std::string& cause) {
  core_.recording.note_stop(cause);
  if (mode() != nullptr) mode()->on_cupti_stopped();
}

void Collector::tick_until_finished() {
  for (bool has_failed = false; !is_finished_;) {
    const uint64_t now = now_ns();
    uint64_t next = now + kTickNs;
    for (const uint64_t edge : {core_.selector.opens_ns(), core_.selector.closes_ns()}) {
      if (edge > now) next = std::min(next, edge);
    }
    const timespec until = as_timespec(next);
    sem_clockwait(&wake_, CLOCK_MONOTONIC, &until);
    if (sudden_end_waits()) return attempt([this] { finish(Ending::kSudden); });
    // The thread that shut it will not hear of its call's end.
    if (core_.recording.was_stopped()) core_.gate.open_for_good();
    core_.solo.warn_of_long_launch();
    if (is_finished_ || std::exchange(has_failed, true)) continue;
    attempt([&] {
      mode()->tick();
      has_failed = false;
    });
  }
}

void Collector::finish(Ending ending) {
  const std::lock_guard lock(finishing_);
  if (is_finished_.exchange(true)) return;
  // Kernels may have been running at a sudden end, so that file is left without its end.
  attempt([&] {
    if (mode()->finish(ending) && ending != Ending::kSudden) core_.recording.finish();
  });
  allow_sudden_end();
}

void Collector::switch_on(bool on) {
  core_.selector.switch_on(on);
  mode()->tick();
}

void Collector::detach() {
  core_.cupti.unsubscribe();
  core_.recording.note_detached();
  core_.gate.open_for_good();
}

}  // namespace

void renew_exit_handler() { std::atexit(save_at_exit); }

bool start_collector(format::Settings settings, const ModeType& type, bool is_late) {
  if (guest_of == 0) {
    guest_of = getpid();
    pthread_atfork(nullptr, nullptr, [] { is_forked_child = true; });
  }
  bool has_started = false;
  as_guest([&] {
    const std::lock_guard lock(starting);
    if (running != nullptr) return;
    const format::Task task = settings.task;
    auto* const recording = new Recording(settings.profile, settings.recorded_selection(), task);
    // Only the timeline keeps the ranges. The others ask which are open.
    if (task != format::Task::kTimeline) NvtxLog::of_process().keep_nothing();
    try {
      running = new Collector(std::move(settings), *recording, type.open_cupti(), is_late);
      running.load()->start(type);
      has_started = true;
    } catch (const Error& error) {
      if (Collector* const failed = running.exchange(nullptr)) failed->detach();
      NvtxLog::of_process().keep_nothing();
      type.note_unavailable(task, *recording, error.what());
      recording->finish();
    }
  });
  return has_started;
}

bool stop_collector() noexcept {
  bool has_stopped = false;
  as_guest([&] {
    const std::lock_guard lock(starting);
    Collector* const collector = running.exchange(nullptr);
    if (collector == nullptr) return;
    collector->finish(Ending::kStop);
    collector->detach();
    has_stopped = true;
  });
  return has_stopped;
}

void switch_collector(bool on) noexcept {
  with_running_mode([on](Collector& each) { each.switch_on(on); });
}

void await_all_work() noexcept {
  constexpr std::chrono::seconds kLongestWait{60};
  as_guest([&] {
    for (CUcontext context : known_contexts()) {
      const cuda::ContextScope scope(context);
      cuda::finishes_within(context, kLongestWait);
    }
  });
}

void free_cupti() {
  const std::lock_guard lock(starting);
  if (running == nullptr) cuda::Cupti().end_if_taken();
}

void note_stream_name(CUstream stream, const std::string& name) noexcept {
  with_running_mode([&](Collector& each) { each.mode()->on_stream_named(stream, name); });
}

}  // namespace warpglass::collect
