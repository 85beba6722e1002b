#include "collect/counters/counters_mode.h"

#include <cupti_pcsampling.h>

#include <cstring>
#include <thread>

#include "collect/counters/kernel_log.h"
#include "collect/memory/program_threads.h"

namespace warpglass::collect {
namespace {

constexpr std::chrono::seconds kPatience{10};
constexpr std::chrono::seconds kPatienceAtSuddenEnd{2};

bool is_about_graph(CallKind kind) {
  return kind == CallKind::kGraphMade || kind == CallKind::kGraphUpdate ||
         kind == CallKind::kGraphNodeChange || kind == CallKind::kGraphEnd;
}

bool takes_lock(const DriverCall& call) {
  const CallKind kind = call.kind;
  return call.launches() || is_about_graph(kind) || kind == CallKind::kCaptureStart ||
         kind == CallKind::kCaptureEnd || kind == CallKind::kContextStart ||
         kind == CallKind::kContextEnd;
}

}  // namespace

cuda::Cupti CountersMode::open_cupti() {
  const cuda::Cupti& cupti = cuda::Cupti::for_measuring();
  adopt_threads_of_nvidia();  // subscribing starts one
  return cupti;
}

CountersMode::CountersMode(Core& core) : core_(core) {
  set_up_kernel_log(core.settings.task == format::Task::kSamples);
  core.cupti.enable_every_driver_call();
}

void CountersMode::on_call(const DriverCall& call) {
  if (core_.code.removals() != 0) names_.on_call(call);
  if (call.kind == CallKind::kStreamWait) around_stream_wait(call);
  if (!takes_lock(call)) return guard_.on_other_call(call);
  if (call.is_entering()) {
    const Clock::time_point start = Clock::now();
    if (lock_unless_stopped(mutex_, core_.recording)) before_locked_call(call, start);
    return;
  }
  if (core_.recording.was_stopped()) return;  // the call may have got no lock
  const std::lock_guard lock(mutex_, std::adopt_lock);
  after_locked_call(call);
  if (meters_.take_first_start()) renew_exit_handler();
}

// Pausing a meter waits for all streams, so after the call it would be too late.
void CountersMode::around_stream_wait(const DriverCall& call) {
  if (!call.is_entering()) {
    waits_being_added_ -= static_cast<int>(call.note());
    return;
  }
  std::unique_lock lock(mutex_, std::defer_lock);
  if (!lock_unless_stopped(lock, core_.recording) || finished_) return;
  meters_.pause_all();
  ++waits_being_added_;
  call.note() = 1;
}

// Until another thread's wait is in its stream, the GPU looks idle. If that call blocks, it is
// busy.
void CountersMode::await_other_threads_waits() const {
  const Clock::time_point deadline = Clock::now() + std::chrono::seconds(1);
  while (waits_being_added_ > 0 && Clock::now() < deadline) std::this_thread::yield();
}

void CountersMode::before_locked_call(const DriverCall& call, Clock::time_point start) {
  await_other_threads_waits();
  if (call.kind == CallKind::kCaptureStart || core_.recording.is_full()) meters_.pause_all();
  if (call.kind == CallKind::kContextEnd && !core_.solo.is_capturing()) meters_.release_all();
  if (has_ended()) return;
  if (core_.solo.runs_work(call)) launches_.before(call, start);
  if (call.kind == CallKind::kGraphMade || call.kind == CallKind::kGraphUpdate)
    before_graph_is_made(call);
}

void CountersMode::after_locked_call(const DriverCall& call) {
  if (call.launches()) return launches_.after(call);
  if (!call.has_succeeded() || has_ended()) return;
  if (is_about_graph(call.kind)) guard_.after_graph_call(call);
  if (call.kind == CallKind::kContextStart && !core_.solo.is_capturing())
    meters_.start_early(meters_.find(call.new_context()));
}

// Unless counters are running now, the driver chains kernels so that they cannot be told apart.
void CountersMode::before_graph_is_made(const DriverCall& call) {
  if (call.context() == nullptr || core_.settings.task != format::Task::kCounters) return;
  const Launch launch = core_.solo.inspect(
      call.context(), std::make_shared<LaunchedWork>(core_.graphs.describe(call.graph())));
  if (launch.symbols.empty()) return meters_.pause_all();
  try {
    launches_.make_way_for(launch);
    meters_.start(meters_.find(call.context()),
                  {launch.work->kernels.size() + launch.work->copies, true});
  } catch (const Unmeasurable&) {
    meters_.pause_all();  // its launches will be counted as lost
  }
}

void CountersMode::on_module_loaded(CUcontext context, uint32_t id, ByteView cubin) {
  using enum LoadedCode::Keep;
  const bool needs_cubin = core_.settings.task != format::Task::kCounters;
  core_.code.add(id, context, cubin, needs_cubin ? kCubin : kFacts);
  if (needs_cubin) {
    const auto sum = CUPTI_SIZED_CALL(cuptiGetCubinCrc, CUpti_GetCubinCrcParams,
                                      .cubinSize = cubin.size(), .cubin = cubin.data());
    return cubins_.note_checksum(id, static_cast<uint32_t>(sum.cubinCrc));
  }
  constexpr std::string_view kDeviceRuntime = "__cuda_syscall_cnp";
  if (memmem(cubin.data(), cubin.size(), kDeviceRuntime.data(), kDeviceRuntime.size()) != nullptr)
    launches_.expect_kernel_of_driver();
}

// Sampling must be enabled as the context is made.
void CountersMode::on_context_made(CUcontext context) {
  std::unique_lock lock(mutex_, std::defer_lock);
  if (core_.settings.task == format::Task::kSamples && lock_unless_stopped(lock, core_.recording))
    meters_.find(context);
}

void CountersMode::on_context_ending(CUcontext context) {
  std::unique_lock lock(mutex_, std::defer_lock);
  if (lock_unless_stopped(lock, core_.recording)) meters_.remove(context);
}

// Saves, and hands the counters over, while the program does not launch.
void CountersMode::tick() {
  if (core_.recording.was_stopped()) return GpuTurn::give_up_all();
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (lock && !finished_ && !core_.solo.is_capturing()) meters_.tick();
}

void CountersMode::save_at_exit() {
  if (core_.recording.was_stopped()) return;
  const std::unique_lock lock(mutex_, kPatience);
  if (lock) meters_.close_all();
}

bool CountersMode::finish(Ending ending) {
  if (core_.recording.was_stopped()) return true;
  const std::unique_lock lock(mutex_, ending == Ending::kSudden ? kPatienceAtSuddenEnd : kPatience);
  if (!lock) return false;  // another thread's launch hangs
  finished_ = true;
  if (ending == Ending::kStop) {
    meters_.pause_all();
    meters_.close_all();
  }
  meters_.release_all();
  return true;
}

}  // namespace warpglass::collect
