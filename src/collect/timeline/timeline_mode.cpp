#include "collect/timeline/timeline_mode.h"

#include <dlfcn.h>
#include <unistd.h>

#include <sstream>

#include "collect/directives/regions.h"
#include "collect/mpi/mpi_calls.h"
#include "collect/python/graph_nodes.h"
#include "format/timeline/codec.h"

namespace warpglass::collect::timeline {
namespace {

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

void follow_libraries(const format::Settings& settings) {
  if (!settings.timeline.without_mpi) mpi::follow_calls();
  directives::follow_gcc_openmp();
}

}  // namespace

// A callback adds to the cost of each launch, so most programs go without.
TimelineMode::TimelineMode(Core& core, RecordEditor* editor)
    : core_(core), activity_(core, nvtx_, editor) {
  window_.process_start_ns = process_start_ns();
  window_.follows_allocations = !core.is_late;
  window_.realtime_offset_ns = realtime_offset_ns();
  core.watch({CallKind::kContextStart, CallKind::kContextEnd, CallKind::kGreenContext,
              CallKind::kCodeUnload, CallKind::kSync});
  watches_names_ = core.is_late;  // modules may have been unloaded unseen
  if (watches_names_) core.watch(LaunchNames::kCalls);
  if (python_ != nullptr) driver_calls_.emplace(core);
  if (core.settings.timeline.cpu) {
    note_host_stack_ =
        reinterpret_cast<void (*)(uint32_t)>(dlsym(RTLD_DEFAULT, "warpglass_note_launch"));
  }
  if (note_host_stack_ != nullptr) core.watch({CallKind::kCopy, CallKind::kAllocation});
  if (note_host_stack_ != nullptr || !core.settings.selection.nvtx.empty())
    core.watch({CallKind::kKernelLaunch, CallKind::kGraphLaunch});
}

void TimelineMode::note_unavailable(format::Task /*task*/, Recording& recording,
                                    const std::string& cause) {
  recording.write(format::Loss{format::Loss::Kind::kPartUnavailable, "the timeline", cause});
  tell_user(cause + ".\n  The program runs unrecorded. See `warpglass doctor`.");
}

void TimelineMode::start() {
  follow_libraries(core_.settings);
  adopt_new_contexts();
  const std::lock_guard lock(mutex_);
  has_begun_ = core_.is_late;
  activity_.follow_allocations(true);
  follow_window();
  if (!is_open_) nvtx_.keep_nothing();
  has_begun_ = true;
  renew_exit_handler();
}

void TimelineMode::on_call(const DriverCall& call) {
  if (call.is_entering() && is_open_) note_stacks(call);
  if (driver_calls_) driver_calls_->on_call(call, is_open_);
  if (call.kind == CallKind::kSync) return syncs_.on_call(call, is_open_);
  // Graphs that are made now may be launched once recording is on.
  if (watches_names_ && (is_open_ || !call.launches())) activity_.launch_names().on_call(call);
  if (call.is_entering()) return before_work(call);
  if (call.kind == CallKind::kContextStart || call.kind == CallKind::kGreenContext)
    adopt_new_contexts();
  if (call.kind == CallKind::kProfilerStart || call.kind == CallKind::kProfilerStop) {
    const std::lock_guard lock(mutex_);
    follow_window();
  }
  // CUPTI holds its locks as it tells of an unloading, so this has waited for the call's end.
  if (core_.code.removals() != 0 && !watches_names_.exchange(true))
    core_.watch(LaunchNames::kCalls);
}

void TimelineMode::before_work(const DriverCall& call) {
  if (call.launches() && !core_.settings.selection.nvtx.empty()) {
    core_.selector.note_launch_call();
    core_.selector.remember_call(call.correlation());
  }
}

void TimelineMode::note_stacks(const DriverCall& call) {
  const bool is_owned =
      call.launches() || call.kind == CallKind::kCopy || call.kind == CallKind::kAllocation;
  if (note_host_stack_ != nullptr && is_owned) note_host_stack_(call.correlation());
  if (python_ != nullptr && (is_owned || call.kind == CallKind::kSync)) python_->note_call(call);
}

void TimelineMode::on_graph_event(CUpti_CallbackId event, const void* descriptor) {
  python::note_graph_event(core_.cupti, event, descriptor);
}

void TimelineMode::on_module_loaded(CUcontext /*context*/, uint32_t /*id*/, ByteView cubin) {
  activity_.device_launches().add_module(cubin);
}

void TimelineMode::on_context_made(CUcontext context) {
  uint32_t gpu = 0;
  core_.cupti.find<decltype(cuptiGetDeviceId)>("cuptiGetDeviceId")(context, &gpu);
  contexts_.add(context, gpu);
}

void TimelineMode::on_context_ending(CUcontext context) {
  if (contexts_.remove(context))
    side_recorders_.tell_each([&](SideRecorder& each) { each.on_context_ending(context); });
}

void TimelineMode::adopt_new_contexts() {
  const std::vector<Contexts::Entry> made = contexts_.take_new(nvtx_.names());
  if (made.empty()) return;
  follow_libraries(core_.settings);
  const std::lock_guard lock(mutex_);
  if (has_ended_) return;
  if (is_open_) activity_.start_paging();
  for (const Contexts::Entry& entry : made) {
    side_recorders_.tell_each(
        [&](SideRecorder& each) { each.on_context(entry.context, entry.gpu); });
  }
  renew_exit_handler();
}

void TimelineMode::follow_window() {
  const bool wanted = !has_ended_ && core_.selector.is_on();
  if (wanted && !is_open_) open_window();
  if (!wanted && is_open_) close_window(Ending::kStop);
}

void TimelineMode::open_window() {
  const bool is_late_first = has_begun_ && window_.start_ns == 0;
  window_.start_ns = now_ns();
  window_.end_ns = 0;
  window_.cut_at_start = has_begun_;
  window_.cut_at_end = false;
  write_window();
  nvtx_.keep_from(has_begun_ ? window_.start_ns : core_.selector.opens_ns());
  activity_.start(!driver_calls_);
  if (contexts_.any()) activity_.start_paging();
  side_recorders_.tell_each([](SideRecorder& each) { each.start(); });
  if (python_ != nullptr) python_->start();
  if (is_late_first) renew_exit_handler();
  is_open_ = true;
}

void TimelineMode::close_window(Ending ending) {
  is_open_ = false;
  // Our own waiting must not show as the program's calls.
  activity_.stop_calls();
  if (ending == Ending::kExit) contexts_.let_work_end();
  window_.end_ns = now_ns();
  window_.cut_at_end = ending == Ending::kStop;
  // At once, since the program runs on, and work from here on would have no call.
  if (ending == Ending::kStop) activity_.stop();
  write_host_records(window_.end_ns);
  nvtx_.keep_nothing();
  side_recorders_.tell_each([](SideRecorder& each) { each.stop(); });
  if (python_ != nullptr) python_->stop();
  activity_.flush();
  write_window();
}

void TimelineMode::write_window() {
  recording_.write_chunk(format::ChunkType::kTimelineWindow, encode(window_));
}

// Calls, ranges and synchronisations. With a time, also the ranges that are still open.
void TimelineMode::write_host_records(uint64_t open_until_ns) {
  std::vector<format::timeline::Range> ranges;
  nvtx_.take_ended(ranges);
  if (open_until_ns != 0) nvtx_.list_open(open_until_ns, ranges);
  has_ranges_ = has_ranges_ || !ranges.empty();
  activity_.add({.calls = driver_calls_ ? driver_calls_->take(nvtx_.names())
                                        : std::vector<format::timeline::Call>(),
                 .syncs = syncs_.take(),
                 .ranges = std::move(ranges)});
  if (const uint64_t dropped = nvtx_.take_dropped(); dropped != 0) {
    recording_.write(format::Loss{format::Loss::Kind::kRecordsDropped, "NVTX ranges",
                                  "too many came before CUDA started, or were open at once",
                                  dropped});
  }
}

void TimelineMode::flush() {
  if (is_open_) {
    write_host_records(0);
    side_recorders_.tell_each([](SideRecorder& each) { each.flush(); });
  }
  if (is_open_ || activity_.awaits_records()) activity_.flush();
  if (python_ != nullptr) python_->flush();
}

void TimelineMode::take_records() {
  const std::lock_guard lock(mutex_);
  if (!has_ended_) activity_.flush();
}

void TimelineMode::end_file(Ending ending) {
  if (has_ended_) return;
  has_ended_ = true;
  const bool was_open = is_open_;
  if (was_open) close_window(ending);
  if (ending == Ending::kStop) activity_.follow_allocations(false);
  if (python_ != nullptr) python_->flush(), python_->finish();
  // Not while the program runs on, since waiting would end a capture.
  if (!was_open && ending == Ending::kExit && activity_.awaits_records()) contexts_.let_work_end();
  // Launchers such as mpirun start CUDA only to list the GPUs.
  const bool has_cupti = !recording_.was_stopped();
  if (has_cupti && !contexts_.any() && !has_ranges_) return recording_.discard();
  const char* cause = "they were still running when the process ended, or their GPU had faulted";
  if (window_.start_ns != 0) activity_.flush_all(cause);
  // Asking leaves each later call of the program slower, so it is done only if there is a doubt.
  const bool may_lack_work =
      !driver_calls_ || driver_calls_->latest_launch() > activity_.latest_launch();
  if (has_cupti && window_.start_ns != 0 && contexts_.any() && may_lack_work &&
      activity_.was_taken_over()) {
    recording_.write(format::Loss{
        format::Loss::Kind::kPartUnavailable,
        "the GPU's work after the program's own profiler started",
        "CUPTI gives its records to one profiler at a time. Switch off the other one, such as "
        "torch.profiler or jax.profiler"});
  }
  activity_.ignore_the_rest();
  if (has_cupti && core_.is_late && ending == Ending::kStop) activity_.restore_cupti();
  if (ending != Ending::kSudden) recording_.finish();
}

bool TimelineMode::finish(Ending ending) {
  const std::lock_guard lock(mutex_);
  end_file(ending);
  if (ending == Ending::kStop) nvtx_.forget_names();
  return true;
}

void TimelineMode::tick() {
  const std::lock_guard lock(mutex_);
  const bool is_over = now_ns() >= core_.selector.closes_ns();
  if (recording_.is_full()) end_file(Ending::kStop);
  if (has_ended_) return;
  if (is_over) activity_.follow_allocations(false);
  follow_window();
  flushes_on_this_tick_ = !flushes_on_this_tick_;
  if (flushes_on_this_tick_ || is_over) flush();
  // The profile is whole from here on, however the program ends.
  if (!is_open_ && is_over && !activity_.awaits_records()) end_file(Ending::kStop);
}

}  // namespace warpglass::collect::timeline
