#include "collect/limiter/program_state.h"

#include <cupti.h>

#include "collect/core/call_parameters.h"
#include "collect/limiter/loaded_version.h"
#include "cuda/driver.h"

namespace warpglass::collect::limiter {
namespace {

CUmodule module_of_function(CUfunction function) {
  CUmodule module = nullptr;
  return cuda::driver().cuFuncGetModule(&module, function) == CUDA_SUCCESS ? module : nullptr;
}

CUmodule module_loaded_by(const CUpti_CallbackData& call) {
  if (is_call_among(call.functionName, {"cuModuleLoad", "cuLibraryGetModule"})) {
    return *first_parameter<CUmodule*>(call);
  }
  if (is_call_among(call.functionName, {"cuKernelGetFunction"}) ||
      call.functionName == std::string_view("cuModuleGetFunction")) {
    return module_of_function(*first_parameter<CUfunction*>(call));
  }
  return nullptr;
}

}  // namespace

void ProgramState::after_call(const CUpti_CallbackData& call) {
  const std::string_view name = call.functionName;
  const CUresult result = result_of(call);
  allocations_.after_call(call);
  if (ModuleImages::has_unsettled()) {
    images_.settle(result == CUDA_SUCCESS ? module_loaded_by(call) : nullptr);
  }
  if (name.starts_with("cuStreamEndCapture") && captures_ > 0 &&
      (result == CUDA_SUCCESS || result == CUDA_ERROR_STREAM_CAPTURE_INVALIDATED ||
       result == CUDA_ERROR_STREAM_CAPTURE_UNJOINED)) {
    --captures_;
  }
  if (result != CUDA_SUCCESS) return;

  if (name.starts_with("cuStreamBeginCapture")) {
    ++captures_;
    has_captured_ = true;
  }
}

void ProgramState::on_resource(CUpti_CallbackId id, const CUpti_ResourceData& resource) {
  const auto* module = static_cast<const CUpti_ModuleResourceData*>(resource.resourceDescriptor);
  if (id == CUPTI_CBID_RESOURCE_MODULE_LOADED && !LoadedVersion::is_loading()) {
    images_.add(module->moduleId, resource.context,
                view_of(std::string_view(module->pCubin, module->cubinSize)));
  } else if (id == CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING) {
    images_.remove(module->moduleId);
  } else if (id == CUPTI_CBID_RESOURCE_CONTEXT_CREATED) {
    const std::lock_guard lock(mutex_);
    contexts_.insert(resource.context);
  } else if (id == CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING) {
    images_.remove_all_of(resource.context);
    const std::lock_guard lock(mutex_);
    contexts_.erase(resource.context);
  }
}

std::shared_ptr<const Bytes> ProgramState::cubin_of(CUfunction function,
                                                    const std::string& symbol) {
  registers_of(function);  // makes the driver load it
  CUmodule module = nullptr;
  CUcontext context = nullptr;
  cuda::check(cuda::driver().cuFuncGetModule(&module, function), "find its module");
  cuda::check(cuda::driver().cuCtxGetCurrent(&context), "ask about the context");
  images_.settle(module);
  return images_.find(context, module, symbol);
}

std::set<CUcontext> ProgramState::contexts() {
  const std::lock_guard lock(mutex_);
  return contexts_;
}

}  // namespace warpglass::collect::limiter
