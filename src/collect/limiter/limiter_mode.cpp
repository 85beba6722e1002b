#include "collect/limiter/limiter_mode.h"

#include <utility>

#include "cuda/driver.h"

namespace warpglass::collect::limiter {
namespace {

constexpr std::chrono::seconds kLongestEarlierWork{5};

void write_run(Recording& recording, const format::LimiterRun& run) {
  recording.write_chunk(format::ChunkType::kLimiter, encode(run));
}

}  // namespace

void LimiterMode::note_unavailable(format::Task /*task*/, Recording& recording,
                                   const std::string& cause) {
  write_run(recording, {.declined = cause});
  tell_user(cause + ".\n  The program runs without the experiment. See `warpglass doctor`.");
}

// Any call may touch memory, so the experiment must be able to hold back all of them.
void LimiterMode::on_call(const DriverCall& call) {
  if (call.is_entering()) {
    if (core_.solo.runs_work(call)) before_launch(call);
    core_.gate.enter();
    return allocations_.before_call(call);
  }
  // An experiment must know of a new allocation before it starts.
  allocations_.after_call(call);
  cubins_.after_call(call);
  core_.gate.leave();
}

void LimiterMode::on_context_made(CUcontext context) {
  const std::lock_guard lock(contexts_mutex_);
  contexts_.insert(context);
}

void LimiterMode::on_context_ending(CUcontext context) {
  const std::lock_guard lock(contexts_mutex_);
  contexts_.erase(context);
}

void LimiterMode::before_launch(const DriverCall& call) {
  const std::lock_guard lock(launch_mutex_);
  if (finished_ || core_.recording.is_full()) return;
  const Launch launch = core_.solo.inspect(call);
  for (size_t left = launch.symbols.size(); left > 0; --left) {
    ++launches_;
    if (!core_.selector.take()) continue;
    if (const std::optional<LaunchCall> kernel = call.kernel()) {
      time_if_new(launch, *kernel);
    } else if (!std::exchange(noted_graphs_, true)) {
      write_run(core_.recording, {.declined = "the kernels of a graph cannot be timed alone"});
    }
  }
  SoloRuns::let_pass(call, launch);
}

void LimiterMode::time_if_new(const Launch& launch, const LaunchCall& call) {
  const std::string& symbol = launch.symbols[0];
  const CUlaunchConfig& shape = call.config;
  Kernel& kernel = kernels_[{symbol, call.function}];
  if (kernel.ruled_out) return;
  const bool wants_each = core_.settings.selection.launch_count != 0;
  if (!wants_each && !kernel.shapes
                          .insert({shape.gridDimX, shape.gridDimY, shape.gridDimZ, shape.blockDimX,
                                   shape.blockDimY, shape.blockDimZ, shape.sharedMemBytes})
                          .second) {
    return;
  }
  format::LimiterRun run{symbol,
                         launches_,
                         {shape.gridDimX, shape.gridDimY, shape.gridDimZ},
                         {shape.blockDimX, shape.blockDimY, shape.blockDimZ}};
  try {
    experiment(launch, call, kernel, run);
  } catch (const std::exception& error) {
    run.declined = error.what();
  }
  write_run(core_.recording, run);
}

void LimiterMode::experiment(const Launch& launch, const LaunchCall& call, Kernel& kernel,
                             format::LimiterRun& run) {
  core_.solo.check(launch);
  kernel.ruled_out = true;  // until its code has passed
  if (core_.is_late) fail("{}", AllocationLog::kStartedLate);
  if (kernel.shapes.size() > kMostShapes) {
    fail("it has more than {} shapes; choose among the rest with --launch-skip", kMostShapes);
  }
  CUfunction function = loaded_function(call.function);
  const std::shared_ptr<const Bytes> cubin = cubins_.find(launch.context, function, run.symbol);
  const auto versions = instrument::limiter::make_versions(*cubin, run.symbol);
  kernel.ruled_out = false;

  const auto shut = core_.solo.hold_other_threads();
  std::unique_lock lock(contexts_mutex_);
  const std::set<CUcontext> contexts = contexts_;
  lock.unlock();
  for (CUcontext context : contexts) {
    const cuda::ContextScope scope(context);
    if (!core_.solo.is_capturing() && !cuda::finishes_within(context, kLongestEarlierWork))
      fail("earlier work on the GPU did not end within {} s", kLongestEarlierWork.count());
    core_.solo.await_earlier_work(context);
  }
  run_experiment({call, function, *cubin, versions, allocations_.regions()}, run);
}

// Each run is written at once, so a sudden end has nothing to wait for.
bool LimiterMode::finish(Ending ending) {
  if (ending == Ending::kSudden) return true;
  const std::lock_guard lock(launch_mutex_);
  finished_ = true;
  return true;
}

}  // namespace warpglass::collect::limiter
