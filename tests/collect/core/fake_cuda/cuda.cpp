// A driver and a CUPTI with no GPU behind them. They start the collector, and tell it of a context.
#include <cupti.h>
#include <dlfcn.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>

namespace {

constexpr CUpti_CallbackId kRetain = CUPTI_DRIVER_TRACE_CBID_cuDevicePrimaryCtxRetain;
CUpti_CallbackFunc subscriber = nullptr;
void* subscribers_data = nullptr;

// No call that has begun is reported to end.
CUresult stop_within_call() {
  static std::atomic<bool> has_stopped = false;
  const CUpti_CallbackData call{.callbackSite = CUPTI_API_ENTER};
  subscriber(subscribers_data, CUPTI_CB_DOMAIN_DRIVER_API, kRetain, &call);
  usleep(250'000);
  if (has_stopped.exchange(true)) return CUDA_SUCCESS;
  const CUpti_StateData state{.notification = {.result = CUPTI_ERROR_INSUFFICIENT_PRIVILEGES}};
  subscriber(subscribers_data, CUPTI_CB_DOMAIN_STATE, CUPTI_CBID_STATE_FATAL_ERROR, &state);
  return CUDA_SUCCESS;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
CUresult cuInit(unsigned /*flags*/) {
  if (const char* collector = std::getenv("CUDA_INJECTION64_PATH")) {
    reinterpret_cast<int (*)()>(dlsym(dlopen(collector, RTLD_NOW), "InitializeInjection"))();
  }
  return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int* version) {
  *version = CUDA_VERSION;
  return CUDA_SUCCESS;
}

// It takes as long as a real one, so the collector's own thread gets to work meanwhile.
CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice /*device*/) {
  *context = reinterpret_cast<CUcontext>(&subscriber);
  if (std::getenv("FAKE_CUPTI_STOPS") != nullptr) return stop_within_call();
  usleep(250'000);
  if (subscriber == nullptr) return CUDA_SUCCESS;
  const CUpti_ResourceData made{.context = *context};
  subscriber(subscribers_data, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CONTEXT_CREATED,
             &made);
  CUresult result = CUDA_SUCCESS;
  const CUpti_CallbackData call{.callbackSite = CUPTI_API_EXIT, .functionReturnValue = &result};
  subscriber(subscribers_data, CUPTI_CB_DOMAIN_DRIVER_API, kRetain, &call);
  return result;
}

CUptiResult cuptiGetVersion(uint32_t* version) {
  *version = CUPTI_API_VERSION;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle* /*handle*/, CUpti_CallbackFunc callback,
                           void* data) {
  subscriber = callback;
  subscribers_data = data;
  return CUPTI_SUCCESS;
}

// As that of CUDA 12.4, which does not know the newest way to make a context.
CUptiResult cuptiEnableCallback(uint32_t /*on*/, CUpti_SubscriberHandle /*handle*/,
                                CUpti_CallbackDomain /*domain*/, CUpti_CallbackId id) {
  return id < CUPTI_DRIVER_TRACE_CBID_cuCtxCreate_v4 ? CUPTI_SUCCESS
                                                     : CUPTI_ERROR_INVALID_PARAMETER;
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain /*domain*/, uint32_t id, const char** name) {
  *name = id == kRetain ? "cuDevicePrimaryCtxRetain" : nullptr;
  return CUPTI_SUCCESS;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
