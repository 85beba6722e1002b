#include "collect/capture/capture_mode.h"

#include "collect/capture/each_launch.h"
#include "collect/capture/leading_launches.h"
#include "collect/core/clock.h"
#include "collect/core/guest.h"
#include "cuda/more_driver.h"

namespace warpglass::collect {
namespace {

using Choice = format::CaptureRequest::Choice;

// When this thread's call began, if it makes CUPTI show us code that the program had loaded before.
thread_local uint64_t first_launch_ns = 0;

std::unique_ptr<LaunchPicker> picker_for(const format::CaptureRequest& request, bool is_late) {
  // A block of Python is short, and has no start-up that would earn it time for capturing.
  const uint64_t head_start_ns = is_late ? 60 * kNsInSecond : 0;
  if (request.choice == Choice::kLeading)
    return std::make_unique<LeadingLaunches>(now_ns, head_start_ns);
  if (request.choice == Choice::kEach) return std::make_unique<EachLaunch>();
  if (request.choice == Choice::kEachShape) return std::make_unique<EachShape>();
  return std::make_unique<Stepper>(request);
}

// While a launch is captured, other threads wait before these.
bool could_disturb(const DriverCall& call) {
  return call.launches() || call.kind == CallKind::kCaptureStart ||
         call.kind == CallKind::kStreamWait || call.kind == CallKind::kContextEnd ||
         can_change_memory(call.name) || TextureLog::follows(call.name);
}

}  // namespace

CaptureMode::CaptureMode(Core& core)
    : core_(core),
      picker_(picker_for(core.settings.capture, core.is_late)),
      capturer_(core, program_, *picker_, own_work_,
                std::bind_front(&CaptureMode::time_of_latest, this)) {
  cuda::more_driver();  // now, since looking functions up under a lock could hang
  if (core.settings.task == format::Task::kTimeline)
    timeline_.emplace(core, static_cast<RecordEditor*>(this));
  if (core.settings.capture.choice == Choice::kByStepWithCalls)
    call_stepper_ = static_cast<Stepper*>(picker_.get());
  // A rank on another host does not have the folder.
  is_finished_ = !std::filesystem::is_directory(core.settings.capture.folder);
  if (is_finished_) return;
  if (core.is_late) program_.cubins.learn_from_launches(core.cupti);
  core.watch(SoloRuns::kCalls);
  core.watch({CallKind::kContextEnd});
  core.watch_if([&](std::string_view name) {
    return call_stepper_ != nullptr || can_change_memory(name) || AllocationLog::follows(name) ||
           TextureLog::follows(name) || KernelCubins::follows(name);
  });
}

void CaptureMode::note_unavailable(format::Task task, Recording& recording,
                                   const std::string& cause) {
  if (task == format::Task::kTimeline)
    return timeline::TimelineMode::note_unavailable(task, recording, cause);
  recording.write(
      format::Loss{format::Loss::Kind::kPartUnavailable, "the limiter experiment", cause});
  tell_user(cause + ".\n  The program runs without the experiment. See `warpglass doctor`.");
}

void CaptureMode::start() {
  if (timeline_) timeline_->start();
}

void CaptureMode::on_module_loaded(CUcontext context, uint32_t id, ByteView cubin) {
  if (!is_finished_ && program_.cubins.note_use(id)) return;
  if (timeline_) timeline_->on_module_loaded(context, id, cubin);
  if (is_finished_) return;
  const uint64_t start_ns = now_ns();
  core_.code.add(id, context, cubin, LoadedCode::Keep::kCubin);
  own_work_.charge_since(start_ns);
}

void CaptureMode::on_context_made(CUcontext context) {
  ++contexts_;
  if (timeline_) timeline_->on_context_made(context);
}

void CaptureMode::on_context_ending(CUcontext context) {
  --contexts_;
  capturer_.forget(context);
  program_.textures.forget(context);
  if (timeline_) timeline_->on_context_ending(context);
}

void CaptureMode::on_graph_event(CUpti_CallbackId event, const void* descriptor) {
  if (timeline_) timeline_->on_graph_event(event, descriptor);
}

void CaptureMode::on_stream_named(CUstream stream, const std::string& name) {
  if (timeline_) timeline_->on_stream_named(stream, name);
}

void CaptureMode::tick() {
  if (timeline_) timeline_->tick();
}

void CaptureMode::save_at_exit() {
  if (timeline_) finish(Ending::kExit);
}

// Each capture is written within its launch's call, so there is none to wait for.
bool CaptureMode::finish(Ending ending) {
  is_finished_ = true;
  return !timeline_ || timeline_->finish(ending);
}

void CaptureMode::note_kernel(std::string_view symbol, const format::timeline::Kernel& kernel) {
  picker_->note_kernel(symbol, kernel);
  const std::lock_guard lock(mutex_);
  const auto latest = latest_runs_.find(symbol);
  if (latest != latest_runs_.end() && latest->second.start_ns < kernel.start_ns)
    latest->second = kernel;
}

uint64_t CaptureMode::time_of_latest(const std::string& symbol, uint64_t since_ns) {
  // The GPU's times are converted from another clock.
  constexpr uint64_t kClockErrorNs = 20'000;
  if (timeline_ && since_ns != 0) timeline_->take_records();
  const std::lock_guard lock(mutex_);
  const format::timeline::Work& run = latest_runs_[symbol];
  return run.end_ns + kClockErrorNs >= since_ns ? run.end_ns - run.start_ns : 0;
}

void CaptureMode::on_call(const DriverCall& call) {
  program_.cubins.on_call(call);
  if (call.is_entering()) {
    if (call_stepper_ != nullptr && core_.selector.is_on()) call_stepper_->pause_before(call);
    if (timeline_) attempt([&] { timeline_->on_call(call); });
    if (!is_finished_ && core_.solo.runs_work(call)) {
      core_.selector.note_launch_call();
      attempt(
          [&] { call.kind == CallKind::kGraphLaunch ? before_graph(call) : before_kernel(call); });
    }
    if (could_disturb(call)) core_.gate.enter();
    return program_.allocations.before_call(call);
  }
  program_.allocations.after_call(call);
  program_.textures.on_call(call);
  if (could_disturb(call)) core_.gate.leave();
  if (call.launches() && core_.gate.is_shut_by_this_thread()) after_launch(call);
  if (first_launch_ns != 0) own_work_.charge_since(std::exchange(first_launch_ns, 0));
  if (call.has_succeeded() && !is_finished_) follow_graph(call);
  if (timeline_) timeline_->on_call(call);
}

void CaptureMode::follow_graph(const DriverCall& call) {
  std::shared_ptr<GraphSteps> steps;
  if (call.kind == CallKind::kGraphMade) {
    const uint64_t start_ns = now_ns();
    steps = std::make_shared<GraphSteps>(call.graph());
    own_work_.charge_since(start_ns);
  } else if (call.kind != CallKind::kGraphUpdate && call.kind != CallKind::kGraphNodeChange &&
             call.kind != CallKind::kGraphEnd) {
    return;
  }
  std::unique_lock lock(mutex_);
  if (steps) graphs_[call.executable()] = steps;
  if (call.kind == CallKind::kGraphEnd) graphs_.erase(call.executable());
  const auto known = graphs_.find(call.executable());
  if (steps || known == graphs_.end()) return;
  steps = known->second;
  lock.unlock();
  // No two threads may use one graph at a time.
  steps->note_change(call, core_.graphs.find(call.executable())->is_chain);
}

CaptureMode::KnownKernel CaptureMode::know(CUcontext context, CUfunction function,
                                           std::string_view symbol) {
  std::unique_lock lock(mutex_);
  if (std::exchange(removals_, core_.code.removals()) != core_.code.removals()) kernels_.clear();
  if (const auto known = kernels_.find({context, function}); known != kernels_.end())
    return known->second;
  latest_runs_.try_emplace(std::string(symbol));
  lock.unlock();
  KnownKernel kernel{.function = function, .is_new = true};
  auto work = std::make_shared<LaunchedWork>(LaunchedWork{{{std::string(symbol)}}});
  try {
    kernel.function = program_.cubins.load(function);
    if (program_.cubins.awaits_launch_of(kernel.function)) {
      kernel.facts =
          std::make_shared<Launch>(Launch{.context = context, .work = work, .may_wait = true});
      return kernel;
    }
    // It may leave the address of its module's variable where another module's kernel finds it.
    program_.variables.beside(kernel.function, std::string(symbol));
  } catch (const Error&) {
    // The launch will fail too, or its capture will.
  }
  kernel.facts = std::make_shared<Launch>(core_.solo.inspect(context, std::move(work)));
  if (kernel.facts->abilities.uses_heap) program_.uses_heap = true;
  lock.lock();
  kernels_[{context, function}] = {kernel.function, kernel.facts};
  return kernel;
}

std::optional<PickedLaunch> CaptureMode::pick(const KnownKernel& kernel, Offer offer) {
  if (kernel.facts->symbols.empty()) return std::nullopt;
  offer.number = ++launches_;
  if (!core_.selector.take() || !picker_->wants(offer)) return std::nullopt;
  PickedLaunch picked{
      kernel.facts, kernel.function, {.number = offer.number, .launch = offer.with_arguments()}};
  picked.capture.launch.symbol = offer.symbol;
  return picked;
}

void CaptureMode::before_kernel(const DriverCall& call) {
  const std::optional<LaunchCall> launch = call.kernel();
  if (!launch) return SoloRuns::let_pass(call, core_.solo.inspect(call));
  const uint64_t start_ns = core_.is_late ? now_ns() : 0;
  const KnownKernel kernel = know(call.context(), launch->function, call.symbol());
  if (kernel.is_new && core_.is_late) first_launch_ns = start_ns;
  SoloRuns::let_pass(call, *kernel.facts);
  const CUlaunchConfig& shape = launch->config;
  std::optional<PickedLaunch> picked =
      pick(kernel, {kernel.facts->work->kernels[0].symbol,
                    kernel.function,
                    {shape.gridDimX, shape.gridDimY, shape.gridDimZ},
                    {shape.blockDimX, shape.blockDimY, shape.blockDimZ},
                    shape.sharedMemBytes,
                    0,
                    [&] { return stored_launch(*launch); }});
  if (!picked) return;
  try {
    auto shut = core_.solo.hold_other_threads();
    underway_ = std::make_unique<Underway>(std::move(shut));
  } catch (const Error& error) {
    return capturer_.refuse(*picked, error.what());
  }
  capturer_.before(underway_->launches[0] = std::move(*picked), OwnWork::Side::kStart);
}

void CaptureMode::check_graph(const GraphSteps& graph, const Launch& whole) {
  if (!graph.obstacle().empty()) throw Error(graph.obstacle());
  if (contexts_ > 1) fail("it is in a graph, and the process has several contexts");
  if (whole.abilities.launches_graphs) fail("its graph launches graphs");
  // In a row, a kernel that waits for one in another branch would wait for ever.
  if (whole.may_wait && !whole.work->is_chain)
    fail("its graph has branches, and a kernel that may wait for other work");
}

void CaptureMode::before_graph(const DriverCall& call) {
  std::unique_lock lock(mutex_);
  const auto known = graphs_.find(call.executable());
  const std::shared_ptr<GraphSteps> graph = known != graphs_.end() ? known->second : nullptr;
  lock.unlock();
  Launch whole{call.context(), true, core_.graphs.find(call.executable())};
  std::map<size_t, PickedLaunch> launches;
  for (size_t index = 0; graph && index < graph->steps().size(); ++index) {
    const auto* const step = std::get_if<GraphSteps::Kernel>(&graph->steps()[index].work);
    if (step == nullptr || !graph->steps()[index].is_enabled) continue;
    const format::capture::Launch& launch = step->launch;
    const KnownKernel kernel = know(call.context(), step->function, launch.symbol);
    whole.abilities.add(kernel.facts->abilities);
    whole.may_wait = whole.may_wait || kernel.facts->may_wait;
    if (auto picked = pick(kernel, {launch.symbol, kernel.function, launch.grid, launch.block,
                                    launch.shared_bytes, 0, [&] { return launch; }}))
      launches.emplace(index, std::move(*picked));
  }
  const LaunchedWork& work = *whole.work;
  SoloRuns::let_pass(call, {.may_wait = whole.may_wait || work.calls_host ||
                                        work.waits_for_signal || !work.is_complete});
  if (launches.empty()) return;
  try {
    check_graph(*graph, whole);
    auto shut = core_.solo.hold_other_threads();
    const OwnWork::Scope ours(own_work_, OwnWork::Side::kStart);
    core_.solo.await_earlier_work(call.context());
    auto stepwise = std::make_unique<StepwiseGraph>(call, graph);
    underway_ =
        std::make_unique<Underway>(std::move(shut), std::move(launches), std::move(stepwise));
  } catch (const Error& error) {
    for (auto& [index, launch] : launches) capturer_.refuse(launch, error.what());
  }
}

void CaptureMode::after_launch(const DriverCall& call) {
  const std::unique_ptr<Underway> underway = std::move(underway_);
  auto& launches = underway->launches;
  if (!underway->graph) return capturer_.after(launches.at(0), call.has_succeeded());
  const bool is_replaced = [&] {
    const OwnWork::Scope ours(own_work_, OwnWork::Side::kEnd);
    return underway->graph->has_replaced_launch(call);
  }();
  if (!is_replaced) {
    for (auto& [index, launch] : launches)
      capturer_.refuse(launch, "its graph cannot be taken apart on this driver");
    return;
  }
  underway->graph->run(call, [&](size_t index, const std::function<void()>& start) {
    const auto picked = launches.find(index);
    // An earlier step may wait for the program.
    if (call.note() != 0) core_.solo.note_waiting_work();
    if (picked != launches.end()) capturer_.before(picked->second, OwnWork::Side::kEnd);
    start();
    if (picked != launches.end()) capturer_.after(picked->second, true);
  });
  if (call.note() != 0) core_.solo.note_waiting_work();
}

}  // namespace warpglass::collect
