#include "collect/probes/probes_mode.h"

#include <algorithm>
#include <thread>
#include <utility>

#include "collect/probes/attachment.h"

namespace warpglass::collect {
namespace {

constexpr std::chrono::milliseconds kProbeSaveInterval{500};
constexpr std::chrono::seconds kPatienceForLastLaunch{2};
constexpr uint32_t kBufferKibForEachSm = 1024;
// The sizes of a graph's launches are not known.
constexpr LaunchSize kSizeInGraph{1 << 16, 1 << 18};

LaunchSize size_of_launch(const std::optional<LaunchCall>& launch) {
  if (!launch) return kSizeInGraph;
  const CUlaunchConfig& shape = launch->config;
  const uint64_t blocks = uint64_t{shape.gridDimX} * shape.gridDimY * shape.gridDimZ;
  const uint64_t threads = uint64_t{shape.blockDimX} * shape.blockDimY * shape.blockDimZ;
  return {blocks, blocks * ((threads + 31) / 32)};
}

// Null for a graph.
CUfunction handle_of_launch(const DriverCall& call) {
  if (const auto launch = call.kernel()) return launch->function;
  return call.kind == CallKind::kKernelLaunch ? call.first_parameter<CUfunction>() : nullptr;
}

}  // namespace

ProbesMode::ProbesMode(Core& core) : core_(core) {
  core.watch(ModuleLoads::kCalls);
  core.watch(SoloRuns::kCalls);
  if (const auto attached = commands_.poll()) request_attachment(*attached);
}

void ProbesMode::note_unavailable(format::Task /*task*/, Recording& recording,
                                  const std::string& cause) {
  recording.write(format::Loss{format::Loss::Kind::kProbesUnavailable, "every GPU", cause});
  tell_user(cause + ".\n  The program runs without probes. See `warpglass doctor`.");
}

void ProbesMode::on_module_loaded(CUcontext context, uint32_t /*id*/, ByteView cubin) {
  note_compiled_cubin(context, cubin);
}

void ProbesMode::on_call(const DriverCall& call) {
  if (call.launches() && call.is_entering()) return before_launch(call);
  if (call.launches() && core_.gate.is_shut_by_this_thread()) return after_launch(call);
  if (call.launches() || call.kind == CallKind::kCaptureStart || call.kind == CallKind::kStreamWait)
    return core_.gate.pass(call.is_entering());
  // So that it counts as later than a wish that no launch has followed yet.
  if (call.has_succeeded() &&
      (call.kind == CallKind::kProfilerStart || call.kind == CallKind::kProfilerStop))
    request_attachment(call.kind == CallKind::kProfilerStart);
  modules_.on_call(call);
}

void ProbesMode::before_launch(const DriverCall& call) {
  ProbedLaunch launch;
  if (core_.solo.runs_work(call) && choose(launch, call) && attach(launch, call)) {
    probed_launch_ = std::move(launch);
    awaits_results_ = true;
    return;
  }
  launch.shut.reset();
  core_.gate.enter();
  SoloRuns::let_pass(call, launch);
}

bool ProbesMode::choose(ProbedLaunch& launch, const DriverCall& call) {
  const std::lock_guard lock(mutex_);
  if (finished_ || core_.recording.is_full()) return false;
  chooser_.follow_attachment();
  launch = {core_.solo.inspect(call), size_of_launch(call.kernel()), call.stream()};
  if (!launch.work->is_complete && core_.selector.peek(1) != 0)
    chooser_.note_lost(SoloRuns::kHiddenKernels, "the driver does not show the kernels in them");
  if (!chooser_.choose(launch.symbols, launch.size)) return false;
  launch.number = chooser_.latest_launch();
  return true;
}

// Kernels that share functions share those functions' slot, so it can serve only one of them.
bool ProbesMode::find_runs(ProbedLaunch& launch, CUfunction handle) {
  const std::lock_guard lock(mutex_);
  if (finished_) return false;  // while this thread waited for the gate
  for (const std::string& symbol : launch.symbols) {
    if (std::ranges::count(launch.probed, symbol) > 0) continue;
    try {
      ProbedRun run = kernels_.find(symbol, handle, launch.context);
      for (const ProbedRun& other : launch.runs) {
        if (other.slots.back() != run.slots.back()) continue;
        fail(
            "an earlier kernel of its graph calls the same separately compiled functions. Choose "
            "it alone, with --kernel");
      }
      run.size = launch.size;
      launch.runs.push_back(std::move(run));
      launch.probed.push_back(symbol);
    } catch (const Error& error) {
      chooser_.note_lost(symbol, error.what());
    }
  }
  std::erase_if(launch.symbols,
                [&](const auto& symbol) { return std::ranges::count(launch.probed, symbol) == 0; });
  return !launch.runs.empty();
}

bool ProbesMode::attach(ProbedLaunch& launch, const DriverCall& call) {
  try {
    core_.solo.check(launch);
    launch.shut = core_.solo.hold_other_threads();
    const cuda::ContextScope scope(launch.context);
    if (!find_runs(launch, handle_of_launch(call))) return false;
    core_.solo.begin_watch(launch);
    // A kernel that is still running would find its probes switched on half way.
    core_.solo.await_earlier_work(launch.context);
    const std::lock_guard lock(mutex_);
    if (!buffers_.contains(launch.context)) {
      CUdevice device = 0;
      cuda::check(cuda::driver().cuCtxGetDevice(&device), "find the context's GPU");
      const uint32_t asked_for = core_.settings.buffer_kib;
      const size_t kib = asked_for != 0 ? asked_for : kBufferKibForEachSm;
      const cuda::Gpu gpu = cuda::describe_gpu(device);
      buffers_.try_emplace(launch.context, kib * 1024 * gpu.sm_count);
      note_untried_probes(gpu, core_.recording);
    }
    launch.buffer = &buffers_.at(launch.context);
    launch.buffer->attach(launch.runs, launch.stream);
    return true;
  } catch (const Error& error) {
    if (launch.shut) core_.solo.end_watch();
    note_lost(launch.symbols, error.what());
    return false;
  }
}

void ProbesMode::after_launch(const DriverCall& call) {
  const ProbedLaunch launch = std::move(probed_launch_.value());
  try {
    const cuda::ContextScope scope(launch.context);
    ProbeBuffer::detach(launch.runs, launch.stream);
    core_.solo.await_end(launch);
    core_.solo.end_watch();
    const std::lock_guard lock(mutex_);
    for (size_t i = 0; call.has_succeeded() && i < launch.runs.size(); ++i) {
      const ProbedRun& run = launch.runs[i];
      chooser_.note_probed(launch.probed[i], launch.size, *run.results,
                           launch.buffer->fetch(run, launch.number, launch.stream));
      run.results->count_launches(std::ranges::count(launch.symbols, launch.probed[i]), 0);
    }
  } catch (const Error& error) {
    core_.solo.end_watch();
    note_lost(launch.symbols, error.what());
    save();  // the program may well end at once
  }
  awaits_results_ = false;
}

void ProbesMode::note_lost(const std::vector<std::string>& symbols, const std::string& cause) {
  const std::lock_guard lock(mutex_);
  for (const std::string& symbol : symbols) chooser_.note_lost(symbol, cause);
}

void ProbesMode::on_context_ending(CUcontext context) {
  modules_.forget_context(context);
  const std::lock_guard lock(mutex_);
  buffers_.erase(context);
}

void ProbesMode::save() {
  const std::lock_guard lock(mutex_);
  if (finished_) return;
  chooser_.save();
  kernels_.save();
}

void ProbesMode::tick() {
  if (const auto attached = commands_.poll()) request_attachment(*attached);
  if (Clock::now() - saved_ < kProbeSaveInterval) return;
  saved_ = Clock::now();
  save();
}

bool ProbesMode::finish(Ending ending) {
  // The end of a launch that is under way would not be reported, and its probes would stay on.
  const auto shut =
      ending == Ending::kStop ? std::make_unique<CallGate::Shut>(core_.gate) : nullptr;
  const Clock::time_point deadline = Clock::now() + kPatienceForLastLaunch;
  while (ending == Ending::kSudden && awaits_results_ && Clock::now() < deadline)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  save();
  const std::lock_guard lock(mutex_);
  finished_ = true;
  return true;
}

}  // namespace warpglass::collect
