#include "collect/calls/traced_context.h"

#include <utility>

#include "base/error.h"
#include "collect/calls/calibration.h"

namespace warpglass::collect {
namespace {

using format::Loss;

constexpr std::chrono::milliseconds kShortWait{50};

// The stack of a recursive kernel is not in its cubin, but the context's limit.
void enlarge_stack() {
  size_t bytes = 0;
  cuda::check(cuda::driver().cuCtxGetLimit(&bytes, CU_LIMIT_STACK_SIZE),
              "ask for the stack's size");
  cuda::check(
      cuda::driver().cuCtxSetLimit(CU_LIMIT_STACK_SIZE, bytes + instrument::kProbeStackBytes),
      "make room for the probes on the stack");
}

}  // namespace

void TracedContext::open_channel() {
  cuda::Gpu gpu{.name = "a GPU"};
  try {
    const cuda::ContextScope scope(context_);
    cuda::check(cuda::driver().cuCtxGetDevice(&gpu.device), "find the context's GPU");
    gpu = cuda::describe_gpu(gpu.device);
    device_name_ = gpu.name;
    if (cuda::primary_context(gpu.device) == context_) primary_of_ = gpu.device;
    note_untried_probes(gpu, services_.recording);
    enlarge_stack();
    has_larger_stack_ = true;

    Channel& channel = channel_.emplace(gpu, services_.settings, services_.pool.thread_count());
    format::Context description{id_, gpu.name, gpu.sm, gpu.sm_count};
    try {
      calibrate(gpu, channel, services_.settings, description);
    } catch (const Error& error) {
      tell_user(fmt::format("{}. Times will include their cost.", error.what()));
    }
    channel.reset(services_.settings.selection);
    services_.recording.write(description);
    drainer_.emplace(Drainer::Source{context_, id_, gpu.name}, channel, services_.recording,
                     services_.pool, services_.folding, services_.stamps);
  } catch (const Error& error) {
    services_.recording.write(Loss{Loss::Kind::kContextNotTraced, gpu.name, error.what()});
  }
}

void TracedContext::connect(ProbedModule& module) {
  const std::lock_guard in_use(module.mutex);
  if (module.unloaded || (module.library == nullptr && module.context != context_)) return;
  try {
    const cuda::ContextScope scope(context_);
    CUdeviceptr variable = 0;
    size_t size = 0;
    const char* name = instrument::kControlVariable;
    // CUPTI does not promise that the driver takes a swapped image. The variable proves that it
    // did.
    const CUresult result =
        module.library != nullptr
            ? cuda::driver().cuLibraryGetGlobal(&variable, &size, module.library, name)
            : cuda::driver().cuModuleGetGlobal(&variable, &size, module.module, name);
    if (result == CUDA_ERROR_NO_BINARY_FOR_GPU) return;  // it is for another GPU
    cuda::check(result, "find the probes in what the driver loaded");
    channel_->connect(variable);
  } catch (const Error& error) {
    services_.recording.write(
        Loss{Loss::Kind::kModuleNotTraced, "a module of the program", error.what()});
  }
}

bool TracedContext::set_up() {
  const std::lock_guard lock(mutex_);
  if (std::exchange(set_up_, true)) return false;
  open_channel();
  return true;
}

bool TracedContext::prepare_for_launch(std::string_view kernel) {
  const bool first = set_up();
  const std::lock_guard lock(mutex_);
  if (!drainer_) return first;
  drainer_->resume();
  may_have_work_ = true;
  try {
    drainer_->pass_on_folding();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the launch then only writes more
  }
  for (const auto& module : services_.modules.loaded_after(known_serial_)) {
    known_serial_ = std::max(known_serial_, module->serial);
    unconnected_.push_back(module);
  }
  const size_t name = std::hash<std::string_view>()(kernel);
  std::erase_if(unconnected_, [&](const std::weak_ptr<ProbedModule>& each) {
    const auto module = each.lock();
    if (module && !kernel.empty() && !module->image.kernels.contains(name)) return false;
    if (module) connect(*module);
    return true;
  });
  return first;
}

void TracedContext::switch_tracing(Tracing tracing) {
  const std::lock_guard lock(mutex_);
  tracing_ = tracing;
  if (!drainer_ || !channel_) return;
  const cuda::ContextScope scope(context_);
  channel_->switch_tracing(services_.settings.selection, tracing);
}

void TracedContext::make_room_for(size_t bytes) {
  const std::lock_guard lock(mutex_);  // which keeps new launches back
  if (!drainer_ || !channel_) return;
  const cuda::ContextScope scope(context_);
  const size_t free = cuda::free_gpu_memory();
  const uint32_t tiers = channel_->tiers_that_leave(bytes, free);
  if (tiers == channel_->tier_count()) return;
  // Kernels that wait for the host would never end, so waiting is worth it only to avoid a failure.
  shrink_to(tiers, bytes > free ? kLongestWaitAtEnd : kShortWait);
}

void TracedContext::keep_smallest_buffers() {
  const std::lock_guard lock(mutex_);
  if (!drainer_ || !channel_) return;
  const cuda::ContextScope scope(context_);
  shrink_to(1, kShortWait);
}

void TracedContext::shrink_to(uint32_t tiers, std::chrono::milliseconds patience) {
  if (!drainer_ || !channel_ || !cuda::finishes_within(context_, patience)) return;
  channel_->use_only(tiers);
  // Another thread's launch may have been on its way.
  if (!cuda::finishes_within(context_, kLongestWaitAtEnd)) return;
  drainer_->pause();
  drainer_->forget_tiers_from(tiers);
  channel_->free_tiers_from(tiers);
  drainer_->resume();
}

void TracedContext::await_kernels(std::chrono::milliseconds patience) {
  std::unique_lock lock(mutex_);
  if (!std::exchange(may_have_work_, false)) return;
  lock.unlock();
  const cuda::ContextScope scope(context_);
  if (cuda::finishes_within(context_, patience)) return;
  services_.recording.write(Loss{Loss::Kind::kRecordsUnread, device_name_,
                                 "the program ended while its kernels were still running"});
}

void TracedContext::pause() {
  const std::lock_guard lock(mutex_);
  if (drainer_) drainer_->pause();
}

void TracedContext::resume() {
  const std::lock_guard lock(mutex_);
  if (drainer_) drainer_->resume();
}

void TracedContext::close() {
  const std::lock_guard lock(mutex_);
  drainer_.reset();
}

}  // namespace warpglass::collect
