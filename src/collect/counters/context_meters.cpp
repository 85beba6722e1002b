#include "collect/counters/context_meters.h"

#include <unistd.h>

#include <algorithm>
#include <utility>

#include "collect/counters/counter_meter.h"
#include "collect/counters/executed_meter.h"
#include "collect/counters/kernel_log.h"
#include "collect/counters/per_sm_meter.h"
#include "collect/counters/sample_meter.h"

namespace warpglass::collect {
namespace {

using format::Task;
using LossKind = format::Loss::Kind;

constexpr std::chrono::seconds kIdleBeforeHandingOver{1};

LossKind for_task(Task task, LossKind counters, LossKind samples, LossKind executed) {
  if (task == Task::kCounters || task == Task::kPerSm) return counters;
  return task == Task::kSamples ? samples : executed;
}

std::unique_ptr<Meter> make_meter(const Meter::Target& target, SampledCubins& cubins) {
  const Task task = target.settings.task;
  if (task == Task::kCounters) return std::make_unique<CounterMeter>(target);
  if (task == Task::kSamples) return std::make_unique<SampleMeter>(target, cubins);
  if (task == Task::kPerSm) return std::make_unique<PerSmMeter>(target);
  return std::make_unique<ExecutedMeter>(target, cubins);
}

// It is outside the profile, so that separate recordings take turns too.
std::string lock_file_of(CUdevice device, const char* hardware) {
  std::array<char, 32> bus{};
  cuda::driver().cuDeviceGetPCIBusId(bus.data(), bus.size() - 1, device);
  return fmt::format("/tmp/warpglass-{}-{}-{}.lock", getuid(), hardware, bus.data());
}

}  // namespace

ContextMeters::ContextMeters(const format::Settings& settings, Recording& recording,
                             SampledCubins& cubins)
    : settings_(settings),
      recording_(recording),
      cubins_(cubins),
      missed_(recording, for_task(settings.task, LossKind::kLaunchesNotMeasured,
                                  LossKind::kLaunchesNotSampled, LossKind::kLaunchesNotCounted)),
      in_one_pass_(recording, LossKind::kLaunchesNotReplayed) {}

void note_unmeasurable(Task task, Recording& recording, const std::string& device,
                       const std::string& cause) {
  recording.write(
      format::Loss{for_task(task, LossKind::kCountersUnavailable, LossKind::kSamplesUnavailable,
                            LossKind::kExecutedUnavailable),
                   device, cause});
  const char* const instead =
      cause.find("administrators only") == std::string::npos
          ? ""
          : " Without counters, `record --probe cures` finds uncoalesced accesses, bank conflicts, "
            "divergence, barrier waits and uneven blocks.";
  tell_user(
      fmt::format("cannot measure ({}): {}.\n  The program runs on.{}", device, cause, instead));
}

template <typename Work>
void ContextMeters::use(MeasuredContext& context, Work work) {
  if (!context.meter) return;
  try {
    const cuda::ContextScope scope(context.handle);
    work(*context.meter);
  } catch (const Unmeasurable&) {
    throw;
  } catch (const Error& error) {
    note_unmeasurable(settings_.task, recording_, context.gpu.name, error.what());
    // CUPTI may still write to the buffers of a meter that could not be stopped.
    try {
      context.meter->close();
      context.meter.reset();
    } catch (const Error&) {
      abandoned_.push_back(std::move(context.meter));
    }
    context.turn.reset();
    // CUPTI then ends itself without a word, and other threads would wait for this call for ever.
    if (settings_.task == Task::kSamples && !recording_.was_stopped()) {
      missed_.write();
      recording_.note_stop("its sampler failed");
    }
  }
}

MeasuredContext& ContextMeters::find(CUcontext handle) {
  for (MeasuredContext& context : contexts_) {
    if (context.handle == handle) return context;
  }
  contexts_.push_back({handle, next_id_++, {.name = "a GPU"}});
  MeasuredContext& context = contexts_.back();
  try {
    const cuda::ContextScope scope(handle);
    cuda::check(cuda::driver().cuCtxGetDevice(&context.gpu.device), "find the context's GPU");
    const cuda::Gpu& gpu = context.gpu = cuda::describe_gpu(context.gpu.device);
    recording_.write(format::Context{context.id, gpu.name, gpu.sm, gpu.sm_count});
    if (settings_.task == Task::kSamples) {
      context.sampler = find_sampler(gpu.device);
      context.lacks_sampler = !context.sampler;
      if (context.lacks_sampler) return context;
      // A process that samples may crash while another one reads counters.
      if (!sampling_turns_.contains(gpu.device))
        sampling_turns_[gpu.device] = GpuTurn::share(lock_file_of(gpu.device, "gpu"));
    }
    context.meter =
        make_meter({handle, context.id, gpu, settings_, recording_, missed_, slowdown_}, cubins_);
    context.enabled_at = std::chrono::steady_clock::now();
  } catch (const Error& error) {
    note_unmeasurable(settings_.task, recording_, context.gpu.name, error.what());
  }
  return context;
}

void ContextMeters::remove(CUcontext handle) {
  for (MeasuredContext& context : contexts_) {
    if (context.handle == handle) use(context, [](Meter& meter) { meter.close(); });
  }
  contexts_.remove_if([&](const MeasuredContext& context) { return context.handle == handle; });
}

// Sampling must be enabled as a context is made, before it is known which will launch. But if two
// processes have it enabled at any one moment, CUPTI may later crash one or stop in it.
std::shared_ptr<GpuTurn> ContextMeters::find_sampler(CUdevice device) const {
  for (const MeasuredContext& other : contexts_) {
    if (other.sampler && other.gpu.device == device)
      return other.has_claimed_sampler ? nullptr : other.sampler;
  }
  return GpuTurn::ask_for(lock_file_of(device, "sampler"), 3 * kIdleBeforeHandingOver);
}

void ContextMeters::give_up_sampler(MeasuredContext& context) {
  use(context, [](Meter& meter) { meter.close(); });
  context.meter.reset();
  context.lacks_sampler = true;
  // If CUPTI has stopped, sampling may still be enabled.
  if (context.sampler && recording_.was_stopped()) return context.sampler->keep();
  context.sampler.reset();
}

// A parent may make a context, and leave the launches to its child.
void ContextMeters::hand_over_sampler_if_idle(MeasuredContext& context) {
  if (context.sampler && !context.has_claimed_sampler &&
      std::chrono::steady_clock::now() - context.enabled_at > kIdleBeforeHandingOver &&
      context.sampler->is_over()) {
    give_up_sampler(context);
  }
}

// CUPTI crashes or stops if sampling is still enabled in a second context once the first has
// launched.
void ContextMeters::claim_sampler(MeasuredContext& context) {
  if (!context.meter || !context.sampler || std::exchange(context.has_claimed_sampler, true))
    return;
  context.sampler->keep();
  for (MeasuredContext& other : contexts_) {
    if (&other != &context && other.gpu.device == context.gpu.device) give_up_sampler(other);
  }
}

uint32_t ContextMeters::passes(MeasuredContext& context) {
  if (context.lacks_sampler) {
    throw Unmeasurable("another context or process had the GPU's only sampler");
  }
  uint32_t passes = 0;
  use(context, [&](Meter& meter) { passes = meter.passes(); });
  return passes;
}

bool ContextMeters::start(MeasuredContext& context, Meter::Call call) {
  if (passes(context) == 0) return false;
  if (!std::exchange(context.holds_gpu, true)) {
    for (MeasuredContext& other : contexts_) {
      if (&other != &context && other.gpu.device == context.gpu.device) release(other);
    }
    // Only counters can be handed over and taken back.
    if (settings_.task == Task::kCounters) {
      context.turn = std::make_unique<GpuTurn>(lock_file_of(context.gpu.device, "gpu"), [&] {
        for (MeasuredContext& other : contexts_) {
          if (&other != &context) release(other);
        }
      });
    }
  }
  any_running_ = true;
  if (!std::exchange(context.ever_started, true)) first_start_ = true;
  use(context, [&](Meter& meter) {
    // Earlier work would be counted too. If it failed, the program is told by its own next call.
    if (cuda::driver().cuCtxSynchronize() != CUDA_SUCCESS)
      throw Unmeasurable("an earlier kernel failed");
    context.logs_kernels = !call.is_described || (!meter.stays_running() && !call.may_repeat);
    switch_kernel_log(context.logs_kernels);
    meter.before(call);
  });
  return context.meter != nullptr;
}

void ContextMeters::start_early(MeasuredContext& context) {
  bool wanted = false;
  use(context, [&](Meter& meter) { wanted = !context.ever_started && meter.stays_running(); });
  if (wanted) start(context, {.is_described = true});
}

void ContextMeters::log_without_measuring(MeasuredContext& context) {
  any_running_ = true;
  use(context, [](Meter& /*unused*/) { switch_kernel_log(true); });
}

void ContextMeters::pause_all() {
  if (!std::exchange(any_running_, false)) return;
  for (MeasuredContext& context : contexts_) use(context, [](Meter& meter) { meter.pause(); });
  switch_kernel_log(false);
}

void ContextMeters::release(MeasuredContext& context) {
  if (!std::exchange(context.holds_gpu, false)) return;
  use(context, [](Meter& meter) { meter.release(); });
  context.turn.reset();
}

void ContextMeters::release_all() {
  for (MeasuredContext& context : contexts_) release(context);
  missed_.write();
  in_one_pass_.write();
}

void ContextMeters::free_if_idle(MeasuredContext& context) {
  if (context.unfreed.empty()) return;
  const cuda::ContextScope scope(context.handle);
  if (!cuda::finishes_within(context.handle, {})) return;
  for (const CUdeviceptr memory : std::exchange(context.unfreed, {}))
    cuda::driver().cuMemFree(memory);
}

void ContextMeters::tick() {
  for (MeasuredContext& context : contexts_) {
    hand_over_sampler_if_idle(context);
    free_if_idle(context);
    if (context.turn && context.turn->is_over()) release(context);
    if (context.holds_gpu) use(context, [](Meter& meter) { meter.tick(); });
  }
}

void ContextMeters::close_all() {
  release_all();
  for (MeasuredContext& context : contexts_) {
    use(context, [](Meter& meter) { meter.close(); });
    context.sampler.reset();
  }
  sampling_turns_.clear();
}

}  // namespace warpglass::collect
