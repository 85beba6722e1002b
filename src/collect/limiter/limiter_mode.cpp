#include "collect/limiter/limiter_mode.h"

#include "base/error.h"
#include "base/names.h"
#include "cuda/driver.h"

namespace warpglass::collect::limiter {
namespace {

// What is still under way then may be waiting for this very launch.
constexpr std::chrono::seconds kPatience(5);

thread_local unsigned call_depth = 0;

}  // namespace

LimiterMode::LimiterMode(format::Settings settings)
    : settings_(std::move(settings)),
      recording_(settings_.profile, settings_.selection, settings_.task),
      selector_(settings_.selection, recording_) {}

void LimiterMode::on_call(CUpti_CallbackId id, const CUpti_CallbackData& call) {
  if (call.functionName == nullptr) return;
  if (call.callbackSite == CUPTI_API_ENTER) {
    if (call_depth == 0) before_call(id, call);
    if (call_depth++ == 0) gate_.enter();
    program_.before_call(call);
    return;
  }
  if (call_depth == 0) return;  // the call in which the driver loaded us
  // An experiment must know of a new allocation before it starts.
  try {
    if (call.functionReturnValue != nullptr) program_.after_call(call);
  } catch (const std::exception& error) {
    tell_user(error.what());
  }
  if (--call_depth == 0) gate_.leave();
}

void LimiterMode::before_call(CUpti_CallbackId id, const CUpti_CallbackData& call) {
  const std::optional<LaunchCall> launch = launch_of(id, call);
  if (!launch && !std::string_view(call.functionName).starts_with("cuGraphLaunch")) return;
  const std::lock_guard lock(launch_mutex_);
  if (finished_ || recording_.is_full()) return;
  selector_.note_launch_call();
  if (launch) {
    if (call.symbolName != nullptr) before_launch(*launch, call.symbolName);
  } else if (!program_.has_captured() && !std::exchange(noted_graphs_, true)) {
    write({.declined = "the kernels of a graph cannot be timed alone"});
  }
}

void LimiterMode::before_launch(const LaunchCall& launch, const std::string& symbol) {
  if (!selector_.matches(symbol)) return;
  ++launches_;
  if (!selector_.take()) return;
  const CUlaunchConfig& shape = launch.config;
  Kernel& kernel = kernels_[{symbol, launch.function}];
  if (kernel.ruled_out) return;
  const bool wants_each = settings_.selection.launch_count != 0;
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
    experiment(launch, kernel, run);
  } catch (const std::exception& error) {
    run.declined = error.what();
  }
  write(run);
}

void LimiterMode::experiment(const LaunchCall& launch, Kernel& kernel, format::LimiterRun& run) {
  constexpr const char* kCapturing = "a graph was being captured, so nothing could be run";
  if (program_.is_capturing()) throw Error(kCapturing);
  kernel.ruled_out = true;  // until its code has passed
  if (is_communication_kernel(run.symbol)) fail("it waits for the kernels of other GPUs");
  if (kernel.shapes.size() > kMostShapes) {
    fail("it has more than {} shapes; choose among the rest with --launch-skip", kMostShapes);
  }
  CUfunction function = loaded_function(launch.function);
  const std::shared_ptr<const Bytes> cubin = program_.cubin_of(function, run.symbol);
  const auto versions = instrument::limiter::make_versions(*cubin, run.symbol);
  kernel.ruled_out = false;

  const CallGate::Shut shut(gate_);
  if (!shut.empties_within(kPatience)) {
    fail("another thread's CUDA call did not end within {} s", kPatience.count());
  }
  if (program_.is_capturing()) throw Error(kCapturing);
  await_idle_gpus();
  run_experiment({launch, function, *cubin, versions, program_.regions()}, run);
}

void LimiterMode::await_idle_gpus() {
  for (CUcontext context : program_.contexts()) {
    const cuda::ContextScope scope(context);
    if (!cuda::finishes_within(context, kPatience)) {
      fail("earlier work on the GPU did not end within {} s", kPatience.count());
    }
  }
}

void LimiterMode::write(const format::LimiterRun& run) {
  recording_.write_chunk(format::kLimiterChunk, encode(run));
}

void LimiterMode::finish() {
  const std::lock_guard lock(launch_mutex_);
  finished_ = true;
  recording_.finish();
}

}  // namespace warpglass::collect::limiter
