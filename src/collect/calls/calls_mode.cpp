#include "collect/calls/calls_mode.h"

#include <cupti.h>

#include <algorithm>
#include <utility>

#include "collect/core/call_parameters.h"
#include "collect/core/measured_calls.h"

namespace warpglass::collect {
namespace {

enum class Role {
  kModuleLoad,
  kKernelLaunch,
  kGraphLaunch,
  kContextStart,
  kContextEnd,
  kLimit,
  kBlockingCopy,
  kAllocation,
  kCaptureStart,
  kCaptureEnd
};

const std::map<CUpti_CallbackId, Role>& roles() {
  // It is never destroyed, since the program may call the driver from its own destructors.
  static const auto* const table = [] {
    auto* roles = new std::map<CUpti_CallbackId, Role>;
    const auto add = [&](Role role, std::initializer_list<CUpti_CallbackId> calls) {
      for (const CUpti_CallbackId call : calls) roles->emplace(call, role);
    };
#define CALL(name) CUPTI_DRIVER_TRACE_CBID_##name
    add(Role::kKernelLaunch, {CALL(cuLaunchKernel), CALL(cuLaunchKernel_ptsz),
                              CALL(cuLaunchKernelEx), CALL(cuLaunchKernelEx_ptsz),
                              CALL(cuLaunchCooperativeKernel), CALL(cuLaunchCooperativeKernel_ptsz),
                              CALL(cuLaunch), CALL(cuLaunchGrid), CALL(cuLaunchGridAsync)});
    add(Role::kGraphLaunch,
        {CALL(cuGraphLaunch), CALL(cuGraphLaunch_ptsz), CALL(cuGraphInstantiateWithFlags),
         CALL(cuGraphInstantiateWithParams), CALL(cuGraphInstantiateWithParams_ptsz)});
    add(Role::kContextStart,
        {CALL(cuDevicePrimaryCtxRetain), CALL(cuCtxCreate_v2), CALL(cuCtxCreate_v3)});
#if CUDA_VERSION >= 12050
    add(Role::kContextStart, {CALL(cuCtxCreate_v4)});
#endif
    add(Role::kContextEnd, {CALL(cuCtxDestroy), CALL(cuCtxDestroy_v2), CALL(cuCtxDetach),
                            CALL(cuDevicePrimaryCtxReset), CALL(cuDevicePrimaryCtxReset_v2),
                            CALL(cuDevicePrimaryCtxRelease), CALL(cuDevicePrimaryCtxRelease_v2)});
    add(Role::kLimit, {CALL(cuCtxSetLimit), CALL(cuCtxGetLimit)});
    add(Role::kBlockingCopy, {CALL(cuMemcpyDtoH_v2), CALL(cuMemcpyDtoH_v2_ptds)});
    add(Role::kAllocation,
        {CALL(cuMemAlloc_v2), CALL(cuMemAllocPitch_v2), CALL(cuMemCreate), CALL(cuMemAllocAsync),
         CALL(cuMemAllocAsync_ptsz), CALL(cuMemAllocFromPoolAsync),
         CALL(cuMemAllocFromPoolAsync_ptsz), CALL(cuArrayCreate_v2), CALL(cuArray3DCreate_v2),
         CALL(cuMipmappedArrayCreate)});
    for (const auto& [call, kind] : measured_calls()) {
      if (kind == CallKind::kCaptureStart) add(Role::kCaptureStart, {call});
      if (kind == CallKind::kCaptureEnd) add(Role::kCaptureEnd, {call});
    }
    for (const CUpti_CallbackId call : ModuleLoads::watched_calls()) add(Role::kModuleLoad, {call});
    return roles;
  }();
  return *table;
}

bool succeeded(const CUpti_CallbackData& call) { return result_of(call) == CUDA_SUCCESS; }

// For an array it is the most that its size allows.
size_t bytes_asked_for(CUpti_CallbackId id, const CUpti_CallbackData& call) {
  const auto of_array = [](const auto* array, size_t depth) -> size_t {
    constexpr size_t kWidestChannel = 4;
    return array->Width * std::max<size_t>(array->Height, 1) * std::max<size_t>(depth, 1) *
           array->NumChannels * kWidestChannel;
  };
  switch (id) {
    case CALL(cuMemAllocPitch_v2): {
      const auto& rows = parameters_of<cuMemAllocPitch_v2_params>(call);
      return round_up(rows.WidthInBytes, 512) * rows.Height;
    }
    case CALL(cuArrayCreate_v2): {
      const auto* array = parameters_of<cuArrayCreate_v2_params>(call).pAllocateArray;
      return array != nullptr ? of_array(array, 1) : 0;
    }
    case CALL(cuArray3DCreate_v2):
    case CALL(cuMipmappedArrayCreate): {
      const auto* array = parameters_of<cuArray3DCreate_v2_params>(call).pAllocateArray;
      return array != nullptr ? of_array(array, array->Depth) : 0;
    }
    default:  // the size is the second parameter of all the others
      return parameters_of<cuMemAlloc_v2_params>(call).bytesize;
  }
}

}  // namespace

CallsMode::CallsMode(format::Settings settings)
    : settings_(std::move(settings)),
      filter_(settings_.selection.kernel, settings_.selection.exclude),
      recording_(settings_.profile, settings_.selection),
      rewriter_(filter_, settings_, recording_),
      modules_(rewriter_, recording_) {}

std::vector<CUpti_CallbackId> CallsMode::watched_calls() {
  std::vector<CUpti_CallbackId> calls;
  for (const auto& [call, role] : roles()) calls.push_back(call);
  return calls;
}

bool CallsMode::on_call(CUpti_CallbackId id, const CUpti_CallbackData& call) {
  const bool entering = call.callbackSite == CUPTI_API_ENTER;
  switch (roles().at(id)) {
    case Role::kModuleLoad:
      modules_.on_call(id, call);
      break;
    case Role::kKernelLaunch:
    case Role::kGraphLaunch:
      return entering && before_launch(call, roles().at(id) == Role::kKernelLaunch);
    case Role::kContextStart:
      // Now, so that the program neither times the set-up nor counts on the memory that it takes.
      // The first parameter of each of these calls is where the context is put.
      return !entering && succeeded(call) &&
             find_context(**static_cast<CUcontext* const*>(call.functionParams), true)->set_up();
    case Role::kContextEnd:
      around_context_end(id, call);
      break;
    case Role::kLimit:
      around_limit(id, call);
      break;
    case Role::kAllocation:
      // Waiting for the GPU would end a capture.
      if (const auto context =
              entering && captures_ == 0 ? find_context(call.context, false) : nullptr) {
        context->make_room_for(bytes_asked_for(id, call));
      }
      break;
    case Role::kCaptureStart:
      if (entering || !succeeded(call)) captures_ += entering ? 1 : -1;
      break;
    case Role::kCaptureEnd:
      if (!entering && ends_capture(result_of(call))) --captures_;
      break;
    case Role::kBlockingCopy:
      // The copy would wait for this stream anyway, but would hold up the drainer meanwhile.
      if (entering && find_context(call.context, false)) {
        const cuda::ContextScope scope(call.context);
        cuda::driver().cuStreamSynchronize(id == CALL(cuMemcpyDtoH_v2) ? CU_STREAM_LEGACY
                                                                       : CU_STREAM_PER_THREAD);
      }
      break;
  }
  return false;
}

bool CallsMode::before_launch(const CUpti_CallbackData& call, bool names_kernel) {
  const std::string_view kernel = names_kernel && call.symbolName != nullptr ? call.symbolName : "";
  if (!kernel.empty()) {
    recording_.note_kernel(kernel,
                           [this](const std::string& name) { return filter_.selects(name); });
  }
  return call.context != nullptr && find_context(call.context, true)->prepare_for_launch(kernel);
}

void CallsMode::around_context_end(CUpti_CallbackId id, const CUpti_CallbackData& call) {
  // Each of these calls has one parameter: a context, or a device.
  const bool destroys =
      id == CALL(cuCtxDestroy) || id == CALL(cuCtxDestroy_v2) || id == CALL(cuCtxDetach);
  const bool releases =
      id == CALL(cuDevicePrimaryCtxRelease) || id == CALL(cuDevicePrimaryCtxRelease_v2);
  for (const auto& context : all_contexts()) {
    const bool concerned =
        destroys ? context->handle() == *static_cast<const CUcontext*>(call.functionParams)
                 : context->is_primary_of(*static_cast<const CUdevice*>(call.functionParams));
    if (!concerned) continue;
    if (call.callbackSite == CUPTI_API_ENTER) {
      // Most releases end nothing, and must not wait.
      if (!releases) context->await_kernels();
      context->pause();
    } else {
      context->resume();
    }
  }
  if (call.callbackSite == CUPTI_API_ENTER) return;
  std::unique_lock lock(mutex_);
  const Contexts ended = std::exchange(ended_contexts_, {});
  lock.unlock();
  for (const auto& context : ended) context->close();
}

// The program sets and sees the stack's size without the probes' share.
void CallsMode::around_limit(CUpti_CallbackId id, const CUpti_CallbackData& call) {
  const auto context = find_context(call.context, false);
  if (!context || !context->has_larger_stack()) return;
  if (id == CALL(cuCtxSetLimit) && call.callbackSite == CUPTI_API_ENTER) {
    auto& set = *static_cast<cuCtxSetLimit_params*>(const_cast<void*>(call.functionParams));
    if (set.limit == CU_LIMIT_STACK_SIZE) set.value += instrument::kProbeStackBytes;
  } else if (id == CALL(cuCtxGetLimit) && call.callbackSite == CUPTI_API_EXIT && succeeded(call)) {
    const auto& get = *static_cast<const cuCtxGetLimit_params*>(call.functionParams);
    if (get.limit == CU_LIMIT_STACK_SIZE) *get.pvalue -= instrument::kProbeStackBytes;
  }
}

std::shared_ptr<TracedContext> CallsMode::find_context(CUcontext handle, bool add) {
  const std::lock_guard lock(mutex_);
  const auto found = std::ranges::find(contexts_, handle, &TracedContext::handle);
  if (found != contexts_.end()) return *found;
  if (!add) return nullptr;
  return contexts_.emplace_back(std::make_shared<TracedContext>(
      handle, next_context_id_++, TracedContext::Services{settings_, recording_, modules_, pool_}));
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

void CallsMode::pause() {
  for (const auto& context : all_contexts()) {
    context->await_kernels();
    context->pause();
  }
}

void CallsMode::finish() {
  pause();
  std::unique_lock lock(mutex_);
  Contexts open = contexts_;
  std::ranges::copy(ended_contexts_, std::back_inserter(open));
  lock.unlock();
  for (const auto& context : open) context->close();
  recording_.finish();
}

}  // namespace warpglass::collect
