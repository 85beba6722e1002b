#include "collect/images/driver_compiler.h"

#include <memory>

#include "base/error.h"

namespace warpglass::collect {
namespace {

constexpr const char* kCompileAction = "compile its PTX";

struct WantedCubin {
  CUcontext context = nullptr;
  Bytes bytes;
  bool is_of_context = false;
};

thread_local WantedCubin* wanted_cubin = nullptr;

// The current context if it is on a GPU of that kind, or else a hold on the GPU's primary one.
std::shared_ptr<CUctx_st> context_for(const cuda::Gpu& gpu) {
  CUcontext context = nullptr;
  CUdevice device = 0;
  if (cuda::driver().cuCtxGetCurrent(&context) == CUDA_SUCCESS && context != nullptr &&
      cuda::driver().cuCtxGetDevice(&device) == CUDA_SUCCESS &&
      cuda::describe_gpu(device).sm == gpu.sm) {
    return {context, [](CUcontext) {}};
  }
  cuda::check(cuda::driver().cuDevicePrimaryCtxRetain(&context, gpu.device), kCompileAction);
  return {context,
          [device = gpu.device](CUcontext) { cuda::driver().cuDevicePrimaryCtxRelease(device); }};
}

}  // namespace

Bytes compile_with_driver(const void* image, CompileOptions options, const cuda::Gpu& gpu) {
  const std::shared_ptr<CUctx_st> context = context_for(gpu);
  const cuda::ContextScope scope(context.get());
  WantedCubin cubin{context.get()};
  CUlibrary library = nullptr;
  CUmodule module = nullptr;
  wanted_cubin = &cubin;
  CUresult result = cuda::driver().cuLibraryLoadData(
      &library, image, options.names.data(), options.values.data(),
      static_cast<unsigned>(options.names.size()), nullptr, nullptr, 0);
  if (result == CUDA_SUCCESS) {
    result = cuda::driver().cuLibraryGetModule(&module, library);
    cuda::driver().cuLibraryUnload(library);
  }
  wanted_cubin = nullptr;
  cuda::check(result, kCompileAction);
  if (cubin.bytes.empty()) fail("cannot {}: CUPTI does not show the result", kCompileAction);
  return std::move(cubin.bytes);
}

void note_compiled_cubin(CUcontext context, ByteView cubin) {
  // An eager load goes into every context, and some may be on other kinds of GPU.
  if (wanted_cubin == nullptr) return;
  const bool is_of_context = context == wanted_cubin->context;
  if (wanted_cubin->is_of_context && !is_of_context) return;
  wanted_cubin->bytes.assign(cubin.begin(), cubin.end());
  wanted_cubin->is_of_context = is_of_context;
}

}  // namespace warpglass::collect
