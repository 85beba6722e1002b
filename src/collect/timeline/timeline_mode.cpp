#include "collect/timeline/timeline_mode.h"

#include <cupti_driver_cbid.h>
#include <unistd.h>

#include <cstdlib>
#include <sstream>

#include "base/error.h"
#include "collect/core/worker_pool.h"
#include "collect/timeline/api_calls.h"
#include "collect/timeline/sudden_end.h"
#include "format/timeline/codec.h"

namespace warpglass::collect::timeline {
namespace {

constexpr uint64_t kFlushEveryNs = 100'000'000;
constexpr uint64_t kNsInSecond = 1'000'000'000;

cuda::Cupti subscribed_cupti(CUpti_CallbackFunc callback, Recording& recording) {
  cuda::Cupti cupti;
  cupti.subscribe(callback, [&recording](auto& cause) { recording.note_stop(cause); });
  return cupti;
}

// The system counts it in ticks of a clock that runs on while the machine sleeps.
uint64_t process_start_ns() {
  constexpr int kFieldsBeforeStart = 19;  // after the name, which may hold spaces
  std::string line;
  std::getline(std::ifstream("/proc/self/stat"), line, '\0');
  std::istringstream fields(line.substr(line.rfind(')') + 1));
  for (int field = 0; field < kFieldsBeforeStart; ++field) fields >> line;
  uint64_t ticks = 0;
  if (!(fields >> ticks)) return 0;
  const uint64_t age = read_clock(CLOCK_BOOTTIME) - ticks * (kNsInSecond / sysconf(_SC_CLK_TCK));
  const uint64_t now = now_ns();
  return age < now ? now - age : 0;
}

}  // namespace

TimelineMode::TimelineMode(const format::Settings& settings, Recording& recording,
                           CUpti_CallbackFunc callback)
    : settings_(settings),
      recording_(recording),
      cupti_(subscribed_cupti(callback, recording)),
      choice_(settings.selection, recording),
      activity_(cupti_, recording, nvtx_, choice_, settings.timeline.whole_graphs),
      companions_(settings, recording),
      is_started_(settings.selection.from_start) {
  sem_init(&wake_, 0, 0);
  window_.process_start_ns = process_start_ns();
  window_.follows_allocations = true;
  const uint64_t now = now_ns();
  window_.realtime_offset_ns = static_cast<int64_t>(read_clock(CLOCK_REALTIME) - now);
  const format::TimelineRequest& request = settings.timeline;
  const auto after_start = [&](uint64_t ns) {
    const auto time = static_cast<int64_t>(request.started_ns + ns) - window_.realtime_offset_ns;
    return static_cast<uint64_t>(std::max<int64_t>(time, 0));
  };
  if (request.delay_ns != 0) opens_ns_ = after_start(request.delay_ns);
  if (request.duration_ns != 0) closes_ns_ = after_start(request.delay_ns + request.duration_ns);
}

void TimelineMode::watch_calls() {
  for (const CUpti_CallbackId event :
       {CUPTI_CBID_RESOURCE_CONTEXT_CREATED, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING,
        CUPTI_CBID_RESOURCE_MODULE_LOADED, CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING}) {
    cupti_.enable(CUPTI_CB_DOMAIN_RESOURCE, event);
  }
  const std::vector<std::string>& names = activity_.driver_calls();
  for (CUpti_CallbackId id = 1; id < names.size(); ++id) {
    const bool switches = names[id] == "cuProfilerStart" || names[id] == "cuProfilerStop";
    if (may_make_context(names[id]) || may_unload_code(names[id]) ||
        Syncs::kind_of(names[id]) != Syncs::Sync::Kind::kUnknown ||
        (switches && !settings_.selection.from_start) ||
        (companions_.wants_launches() && puts_work_on_gpu(names[id])) ||
        (!settings_.selection.nvtx.empty() && is_launch_call(names[id]))) {
      cupti_.enable(CUPTI_CB_DOMAIN_DRIVER_API, id);
    }
  }
}

// A callback adds to the cost of each launch, so most programs go without.
void TimelineMode::watch_launch_names() {
  if (!has_unloaded_ || watches_names_.exchange(true)) return;
  const std::vector<std::string>& names = activity_.driver_calls();
  for (CUpti_CallbackId id = 1; id < names.size(); ++id) {
    if (LaunchNames::needs_call(names[id])) cupti_.enable(CUPTI_CB_DOMAIN_DRIVER_API, id);
  }
}

void TimelineMode::begin(void (*at_exit)()) {
  at_exit_ = at_exit;
  watch_calls();
  const std::lock_guard lock(mutex_);
  activity_.follow_allocations(true);
  follow_window();
  if (!is_open_) nvtx_.keep_nothing();
  has_begun_ = true;
  std::atexit(at_exit_);
  start_collector_thread([this] { run_flusher(); }).detach();
}

void TimelineMode::on_call(CUpti_CallbackId id, const CUpti_CallbackData& call) {
  const bool starts = id == CUPTI_DRIVER_TRACE_CBID_cuProfilerStart;
  const bool enters = call.callbackSite == CUPTI_API_ENTER;
  const std::string& name = activity_.driver_calls().at(id);
  if (const auto kind = Syncs::kind_of(name); kind != Syncs::Sync::Kind::kUnknown) {
    syncs_.on_call(kind, call, is_open_);
  } else if (starts || id == CUPTI_DRIVER_TRACE_CBID_cuProfilerStop) {
    if (enters) return;
    const std::lock_guard lock(mutex_);
    is_started_ = starts;
    follow_window();
  } else if (may_make_context(name)) {
    if (!enters) adopt_new_contexts();
  } else if (may_unload_code(name)) {
    if (!enters) watch_launch_names();
  } else {
    // Graphs that are made now may be launched once recording is on.
    if (watches_names_ && (is_open_ || !is_launch_call(name)))
      activity_.launch_names().on_call(call);
    if (!enters || !puts_work_on_gpu(name)) return;
    if (!settings_.selection.nvtx.empty() && is_launch_call(name)) {
      nvtx_.note_launch();
      if (is_open_ && nvtx_.in_wanted_range()) choice_.note_in_range(call.correlationId);
    }
    if (is_open_) companions_.on_launch(call.correlationId);
  }
}

void TimelineMode::on_resource(CUpti_CallbackId id, const CUpti_ResourceData& resource) {
  CUcontext context = resource.context;
  if (id == CUPTI_CBID_RESOURCE_MODULE_LOADED) {
    const auto& module = *static_cast<const CUpti_ModuleResourceData*>(resource.resourceDescriptor);
    if (module.pCubin == nullptr) return;
    activity_.device_launches().add_module(view_of({module.pCubin, module.cubinSize}));
  } else if (id == CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING) {
    has_unloaded_ = true;  // CUPTI holds its locks now, so the rest waits for the call's end
  } else if (id == CUPTI_CBID_RESOURCE_CONTEXT_CREATED) {
    uint32_t gpu = 0;
    cupti_.find<decltype(cuptiGetDeviceId)>("cuptiGetDeviceId")(context, &gpu);
    contexts_.add(context, gpu);
  } else if (contexts_.remove(context)) {
    has_unloaded_ = true;
    companions_.tell_each([&](Companion& companion) { companion.on_context_ending(context); });
  }
}

void TimelineMode::adopt_new_contexts() {
  const std::vector<Contexts::Entry> made = contexts_.take_new(nvtx_.names());
  if (made.empty()) return;
  const std::lock_guard lock(mutex_);
  if (has_ended_) return;
  if (is_open_) activity_.start_paging();
  for (const Contexts::Entry& entry : made) {
    companions_.tell_each([&](Companion& each) { each.on_context(entry.context, entry.gpu); });
  }
  std::atexit(at_exit_);
}

void TimelineMode::follow_window() {
  const uint64_t now = now_ns();
  const bool wanted = !has_ended_ && is_started_ && now >= opens_ns_ && now < closes_ns_;
  if (wanted && !is_open_) open_window();
  if (!wanted && is_open_) close_window(Ending::kCut);
}

void TimelineMode::open_window() {
  const bool is_late_first = has_begun_ && window_.start_ns == 0;
  window_.start_ns = now_ns();
  window_.end_ns = 0;
  window_.cut_at_start = has_begun_;
  window_.cut_at_end = false;
  write_window();
  nvtx_.keep_from(has_begun_ ? window_.start_ns : opens_ns_);
  activity_.start();
  if (contexts_.any()) activity_.start_paging();
  companions_.tell_each([](Companion& companion) { companion.start(); });
  if (is_late_first) std::atexit(at_exit_);
  is_open_ = true;
}

void TimelineMode::close_window(Ending ending) {
  is_open_ = false;
  // Our own waiting must not show as the program's calls.
  activity_.stop_calls();
  if (ending == Ending::kExit) contexts_.let_work_end();
  window_.end_ns = now_ns();
  window_.cut_at_end = ending == Ending::kCut;
  // At once, since the program runs on, and work from here on would have no call.
  if (ending == Ending::kCut) activity_.stop();
  write_host_records(window_.end_ns);
  nvtx_.keep_nothing();
  companions_.tell_each([](Companion& companion) { companion.stop(); });
  activity_.flush();
  write_window();
}

void TimelineMode::write_window() {
  recording_.write_chunk(format::ChunkType::kTimelineWindow, encode(window_));
}

// Ranges and synchronisations. With a time, also the ranges that are still open.
void TimelineMode::write_host_records(uint64_t open_until_ns) {
  std::vector<format::timeline::Range> ranges;
  nvtx_.take_ended(ranges);
  if (open_until_ns != 0) nvtx_.list_open(open_until_ns, ranges);
  has_ranges_ = has_ranges_ || !ranges.empty();
  activity_.add({.syncs = syncs_.take(), .ranges = std::move(ranges)});
  if (const uint64_t dropped = nvtx_.take_dropped(); dropped != 0) {
    recording_.write(format::Loss{format::Loss::Kind::kRecordsDropped, "NVTX ranges",
                                  "too many came before CUDA started, or were open at once",
                                  dropped});
  }
}

void TimelineMode::flush() {
  if (is_open_) {
    write_host_records(0);
    companions_.tell_each([](Companion& companion) { companion.flush(); });
  }
  if (is_open_ || activity_.awaits_records()) activity_.flush();
}

void TimelineMode::end_file(Ending ending) {
  if (has_ended_) return;
  has_ended_ = true;
  const bool was_open = is_open_;
  if (was_open) close_window(ending);
  if (!was_open && ending == Ending::kExit && activity_.awaits_records()) contexts_.let_work_end();
  // Launchers such as mpirun start CUDA only to list the GPUs.
  const bool has_cupti = !recording_.was_stopped();
  if (has_cupti && !contexts_.any() && !has_ranges_) return recording_.discard();
  const char* cause = "they were still running when the process ended, or their GPU had faulted";
  if (window_.start_ns != 0) activity_.flush_all(cause);
  if (has_cupti && window_.start_ns != 0 && contexts_.any() && activity_.was_taken_over()) {
    recording_.write(format::Loss{
        format::Loss::Kind::kPartUnavailable,
        "the GPU's work after the program's own profiler started",
        "CUPTI gives its records to one profiler at a time. Switch off the other one, such as "
        "torch.profiler or jax.profiler"});
  }
  activity_.ignore_the_rest();
  if (ending != Ending::kSudden) recording_.finish();
}

void TimelineMode::finish() {
  const std::lock_guard lock(mutex_);
  end_file(Ending::kExit);
}

void TimelineMode::run_flusher() {
  for (bool goes_on = true; goes_on;) {
    const uint64_t now = now_ns();
    uint64_t next = now + kFlushEveryNs;
    for (const uint64_t edge : {opens_ns_, closes_ns_}) {
      if (edge > now) next = std::min(next, edge);
    }
    const timespec until{static_cast<time_t>(next / kNsInSecond),
                         static_cast<long>(next % kNsInSecond)};
    sem_clockwait(&wake_, CLOCK_MONOTONIC, &until);
    const std::lock_guard lock(mutex_);
    try {
      if (sudden_end_waits()) end_file(Ending::kSudden);
      if (recording_.is_full()) end_file(Ending::kCut);
      if (recording_.is_full() || now_ns() >= closes_ns_) activity_.follow_allocations(false);
      follow_window();
      if (!has_ended_) flush();
      // The profile is whole from here on, however the program ends.
      if (!is_open_ && now_ns() >= closes_ns_ && !activity_.awaits_records())
        end_file(Ending::kCut);
    } catch (const std::exception& error) {
      tell_user(error.what());
      has_ended_ = true;
    }
    goes_on = !has_ended_;
  }
  allow_sudden_end();
}

}  // namespace warpglass::collect::timeline
