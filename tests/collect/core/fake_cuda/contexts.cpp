// One GPU, or FAKE_GPUS of them, each with its primary context.
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "fake.h"

using fake::give;

namespace {

std::array<CUctx_st, 2> contexts{{{0}, {1}}};
std::atomic<CUcontext> set_context = contexts.data();
// Not a vector, since the collector pushes contexts after the thread's objects are gone.
thread_local std::array<CUcontext, 16> pushed;
thread_local size_t depth = 0;

}  // namespace

CUcontext fake::current_context() { return depth != 0 ? pushed.at(depth - 1) : set_context.load(); }

void fake::require_current(CUcontext owner, const char* what) {
  if (owner == current_context()) return;
  std::fprintf(stderr, "%s of GPU %d is used on GPU %d\n", what, owner->gpu,
               current_context()->gpu);
  std::raise(SIGKILL);
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
CUresult cuDeviceGetCount(int* count) {
  const char* const given = std::getenv("FAKE_GPUS");
  return give(count, given != nullptr ? std::stoi(given) : 1);
}

CUresult cuDeviceGetName(char* name, int size, CUdevice device) {
  std::snprintf(name, size, "Fake GPU %d", device);
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetUuid(CUuuid* uuid, CUdevice device) {
  return give(uuid, {{static_cast<char>(device)}});
}

// Tests that run at the same time must not take turns at one GPU.
CUresult cuDeviceGetPCIBusId(char* id, int size, CUdevice device) {
  const char* const given = std::getenv("FAKE_BUS");
  std::snprintf(id, size, "%s%s", given != nullptr ? given : "fake", device != 0 ? "b" : "");
  return CUDA_SUCCESS;
}

// It takes as long as a real one, so the collector's own thread gets to work meanwhile.
CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  const cuDevicePrimaryCtxRetain_params parameters{context, device};
  return fake::report_call(FAKE_CALL(cuDevicePrimaryCtxRetain), &parameters, nullptr, [&](auto) {
    *context = &contexts.at(device);
    if (std::exchange((*context)->exists, true)) return;
    usleep(250'000);
    fake::report_resource(CUPTI_CBID_RESOURCE_CONTEXT_CREATED, *context);
  });
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned* /*flags*/, int* active) {
  return give(active, contexts.at(device).exists ? 1 : 0);
}

CUresult cuCtxGetCurrent(CUcontext* context) {
  return give(context, fake::current_context()->exists ? fake::current_context() : nullptr);
}

CUresult cuCtxSetCurrent(CUcontext context) {
  if (context != nullptr) set_context = context;
  return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent(CUcontext context) { return give(&pushed.at(depth++), context); }

CUresult cuCtxPopCurrent(CUcontext* context) { return give(context, pushed.at(--depth)); }

CUresult cuCtxGetDevice(CUdevice* device) { return give(device, fake::current_context()->gpu); }

CUptiResult cuptiGetDeviceId(CUcontext context, uint32_t* id) {
  *id = (context != nullptr ? context : fake::current_context())->gpu;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetContextId(CUcontext context, uint32_t* id) {
  *id = context->gpu + 1;
  return CUPTI_SUCCESS;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
