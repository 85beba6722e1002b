#include "collect/calls/calls_mode.h"

#include <cupti.h>

#include <algorithm>
#include <utility>

namespace warpglass::collect {
namespace {

thread_local bool follows_host_in_call = false;

}  // namespace

CallsMode::CallsMode(Core& core) : core_(core) {
  core.watch(ModuleLoads::kCalls);
  core.watch(SoloRuns::kCalls);
  core.watch(
      {CallKind::kContextStart, CallKind::kContextEnd, CallKind::kLimit, CallKind::kAllocation});
  core.watch_if([](std::string_view name) { return name == "cuMemcpyDtoH"; });
  if (!core.is_late) return;
  restart_count_of_launches();
  core.recording.write(format::Loss{format::Loss::Kind::kModuleNotTraced, "those loaded earlier",
                                    "code gets its probes as it is loaded"});
}

void CallsMode::note_unavailable(format::Task /*task*/, Recording& recording,
                                 const std::string& cause) {
  recording.write(format::Loss{format::Loss::Kind::kContextNotTraced, "every GPU", cause});
  tell_user(cause + ".\n  The program runs untraced. See `warpglass doctor`.");
}

void CallsMode::on_module_loaded(CUcontext context, uint32_t /*id*/, ByteView cubin) {
  note_compiled_cubin(context, cubin);
}

void CallsMode::on_call(const DriverCall& call) {
  switch (call.kind) {
    case CallKind::kKernelLaunch:
    case CallKind::kGraphLaunch:
    case CallKind::kGraphMade:
      if (call.is_entering()) return before_launch(call);
      if (follows_host_in_call) core_.gate.leave();
      return;
    case CallKind::kCaptureStart:
    case CallKind::kStreamWait:
      return core_.gate.pass(call.is_entering());
    case CallKind::kContextStart:
      // Now, so that the program neither times the set-up nor counts on the memory that it takes.
      if (call.has_succeeded() && find_context(call.new_context(), true)->set_up())
        renew_exit_handler();
      return;
    case CallKind::kContextEnd:
      return around_context_end(call);
    case CallKind::kLimit:
      return around_limit(call);
    case CallKind::kAllocation:
      // Waiting for the GPU would end a capture.
      if (!call.is_entering() || core_.solo.is_capturing()) return;
      if (const auto context = find_context(call.context(), false))
        context->make_room_for(call.bytes_asked_for());
      return;
    case CallKind::kCopy:
      // The copy would wait for this stream anyway, but would hold up the drainer meanwhile.
      if (call.is_entering() && find_context(call.context(), false)) {
        const cuda::ContextScope scope(call.context());
        cuda::driver().cuStreamSynchronize(call.has_stream_of_thread() ? CU_STREAM_PER_THREAD
                                                                       : CU_STREAM_LEGACY);
      }
      return;
    default:
      return modules_.on_call(call);
  }
}

void CallsMode::before_launch(const DriverCall& call) {
  follows_host_in_call = core_.selector.depends_on_host();
  if (!call.symbol().empty()) core_.selector.matches(call.symbol());
  if (call.context() == nullptr) return;
  const auto context = find_context(call.context(), true);
  if (context->prepare_for_launch(call.symbol())) renew_exit_handler();
  if (follows_host_in_call && core_.solo.runs_work(call)) follow_host(call, *context);
}

// The GPU does not know where the host stood at a launch. So it has a switch, which is turned while
// no launch is queued. This ends inside the gate, so that no other thread turns it back too soon.
void CallsMode::follow_host(const DriverCall& call, TracedContext& context) {
  const Launch launch = core_.solo.inspect(call);
  Tracing wanted = LaunchSelector::is_tuning()     ? Tracing::kBypassed
                   : LaunchSelector::admits_call() ? Tracing::kOn
                                                   : Tracing::kOff;
  core_.gate.enter();
  if (context.tracing() != wanted && (!launch.symbols.empty() || !launch.work->is_complete)) {
    core_.gate.leave();
    const cuda::ContextScope scope(call.context());
    std::unique_ptr<CallGate::Shut> shut;
    try {
      shut = core_.solo.hold_other_threads();
      core_.solo.await_earlier_work(call.context());
    } catch (const Unmeasurable& error) {
      if (wanted == Tracing::kBypassed) wanted = Tracing::kOff;
      if (!has_switched_early_.exchange(true)) {
        core_.recording.write(format::Loss{
            format::Loss::Kind::kPartUnavailable, "the exact edges of the selected range",
            fmt::format("{}, so launches that had not started were selected like the next one",
                        error.what())});
      }
    }
    context.switch_tracing(wanted);
    core_.gate.enter();
  }
  SoloRuns::let_pass(call, launch);
}

void CallsMode::around_context_end(const DriverCall& call) {
  for (const auto& context : all_contexts()) {
    const bool concerned = call.name.starts_with("cuCtx")
                               ? context->handle() == call.first_parameter<CUcontext>()
                               : context->is_primary_of(call.first_parameter<CUdevice>());
    if (!concerned) continue;
    if (call.is_entering()) {
      // Most releases end nothing, and must not wait.
      if (call.name != "cuDevicePrimaryCtxRelease") context->await_kernels(kLongestWaitAtEnd);
      context->pause();
    } else {
      context->resume();
    }
  }
  if (call.is_entering()) return;
  std::unique_lock lock(mutex_);
  const Contexts ended = std::exchange(ended_contexts_, {});
  lock.unlock();
  for (const auto& context : ended) context->close();
}

// The program sets and sees the stack's size without the probes' share.
void CallsMode::around_limit(const DriverCall& call) {
  const auto context = find_context(call.context(), false);
  if (!context || !context->has_larger_stack()) return;
  if (call.name == "cuCtxSetLimit" && call.is_entering()) {
    auto& set = call.parameters<cuCtxSetLimit_params>();
    if (set.limit == CU_LIMIT_STACK_SIZE) set.value += instrument::kProbeStackBytes;
  } else if (call.name == "cuCtxGetLimit" && call.has_succeeded()) {
    const auto& get = call.parameters<cuCtxGetLimit_params>();
    if (get.limit == CU_LIMIT_STACK_SIZE) *get.pvalue -= instrument::kProbeStackBytes;
  }
}

std::shared_ptr<TracedContext> CallsMode::find_context(CUcontext handle, bool add) {
  const std::lock_guard lock(mutex_);
  const auto found = std::ranges::find(contexts_, handle, &TracedContext::handle);
  if (found != contexts_.end()) return *found;
  if (!add) return nullptr;
  return contexts_.emplace_back(
      std::make_shared<TracedContext>(handle, next_context_id_++,
                                      TracedContext::Services{core_.settings, core_.recording,
                                                              modules_, pool_, folding_, stamps_}));
}

CallsMode::Contexts CallsMode::all_contexts() {
  const std::lock_guard lock(mutex_);
  return contexts_;
}

void CallsMode::on_context_ending(CUcontext context) {
  modules_.forget_context(context);
  const std::lock_guard lock(mutex_);
  const auto found = std::ranges::find(contexts_, context, &TracedContext::handle);
  if (found == contexts_.end()) return;
  // The driver holds its locks now, so the context is closed when the call returns.
  ended_contexts_.push_back(*found);
  contexts_.erase(found);
}

// A later launch starts the copying again.
void CallsMode::drain(std::chrono::milliseconds patience) {
  for (const auto& context : all_contexts()) {
    context->await_kernels(patience);
    context->pause();
  }
}

void CallsMode::save_at_exit() { drain(kLongestWaitAtEnd); }

bool CallsMode::finish(Ending ending) {
  if (ending == Ending::kStop && core_.solo.is_capturing()) {
    for (const auto& context : all_contexts()) context->pause();  // waiting would end the capture
  } else {
    drain(ending == Ending::kSudden ? std::chrono::milliseconds(200) : kLongestWaitAtEnd);
  }
  // The code keeps its probes, and warps that still run need their buffers.
  for (const auto& context : ending == Ending::kStop ? all_contexts() : Contexts()) {
    context->switch_tracing(Tracing::kOff);
    if (!core_.solo.is_capturing()) context->keep_smallest_buffers();
  }
  std::unique_lock lock(mutex_);
  Contexts open = contexts_;
  std::ranges::copy(ended_contexts_, std::back_inserter(open));
  lock.unlock();
  for (const auto& context : open) context->close();
  return true;
}

}  // namespace warpglass::collect
