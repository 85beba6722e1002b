#include "collect/driver_compiler.h"

#include <future>
#include <memory>
#include <optional>

#include "base/error.h"
#include "collect/worker_pool.h"

namespace warpglass::collect {
namespace {

constexpr const char* kAction = "compile its PTX";

// Set on the thread that compiles.
thread_local std::optional<Bytes> wanted_cubin;

// The current context if it is on a GPU of that kind, or else a hold on the GPU's primary one.
std::shared_ptr<CUctx_st> context_for(const Gpu& gpu) {
  CUcontext context = nullptr;
  CUdevice device = 0;
  if (driver().cuCtxGetCurrent(&context) == CUDA_SUCCESS && context != nullptr &&
      driver().cuCtxGetDevice(&device) == CUDA_SUCCESS && describe_gpu(device).sm == gpu.sm) {
    return {context, [](CUcontext) {}};
  }
  check(driver().cuDevicePrimaryCtxRetain(&context, gpu.device), kAction);
  return {context,
          [device = gpu.device](CUcontext) { driver().cuDevicePrimaryCtxRelease(device); }};
}

Bytes load_and_keep_cubin(CUcontext context, const void* image, CompileOptions& options) {
  const ContextScope scope(context);
  Bytes& cubin = wanted_cubin.emplace();
  CUlibrary library = nullptr;
  check(
      driver().cuLibraryLoadData(&library, image, options.names.data(), options.values.data(),
                                 static_cast<unsigned>(options.names.size()), nullptr, nullptr, 0),
      kAction);
  const std::shared_ptr<CUlib_st> unloader(library, driver().cuLibraryUnload);
  CUmodule module = nullptr;
  check(driver().cuLibraryGetModule(&module, library), kAction);
  if (cubin.empty()) fail("cannot {}: CUPTI does not show the result", kAction);
  return std::move(cubin);
}

}  // namespace

Bytes compile_with_driver(const void* image, CompileOptions options, const Gpu& gpu) {
  const std::shared_ptr<CUctx_st> context = context_for(gpu);
  // CUPTI tells nothing of what a thread does while it is in a callback, as this one is.
  std::packaged_task<Bytes()> task(
      [&] { return load_and_keep_cubin(context.get(), image, options); });
  start_collector_thread([&] { task(); }).join();
  return task.get_future().get();
}

void on_module_loaded(const CUpti_ModuleResourceData& module) {
  if (!wanted_cubin) return;
  wanted_cubin->assign(module.pCubin, module.pCubin + module.cubinSize);
}

}  // namespace warpglass::collect
