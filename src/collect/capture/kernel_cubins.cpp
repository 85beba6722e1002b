#include "collect/capture/kernel_cubins.h"

#include <utility>

#include "base/error.h"
#include "cuda/driver.h"

namespace warpglass::collect {
namespace {

thread_local unsigned unsettled_cubins = 0;
thread_local uint32_t latest_cubin = 0;

CUmodule module_of_function(CUfunction function) {
  CUmodule module = nullptr;
  return cuda::driver().cuFuncGetModule(&module, function) == CUDA_SUCCESS ? module : nullptr;
}

CUmodule module_loaded_by(const DriverCall& call) {
  if (is_call_among(call.name, {"cuModuleLoad", "cuLibraryGetModule"}))
    return *call.first_parameter<CUmodule*>();
  if (call.name == "cuKernelGetFunction" || call.name == "cuModuleGetFunction")
    return module_of_function(*call.first_parameter<CUfunction*>());
  return nullptr;
}

}  // namespace

void KernelCubins::learn_from_launches(cuda::Cupti& cupti) {
  code_.remove_all();  // some may have been unloaded since, and their handles used again
  cupti.enable(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_MODULE_PROFILED);
  learns_from_launches_ = true;
}

bool KernelCubins::awaits_launch_of(CUfunction function) {
  return learns_from_launches_ && !code_.has_handle(module_of_function(function));
}

bool KernelCubins::note_use(uint32_t id) {
  if (std::exchange(latest_cubin, id) != id || unsettled_cubins == 0) ++unsettled_cubins;
  return learns_from_launches_ && code_.has(id);
}

void KernelCubins::settle(CUmodule module) {
  if (std::exchange(unsettled_cubins, 0) == 1) code_.set_handle(latest_cubin, module);
}

bool KernelCubins::follows(std::string_view call) {
  return is_call_among(
      call, {"cuModuleLoad", "cuLibraryGetModule", "cuKernelGetFunction", "cuModuleGetFunction"});
}

void KernelCubins::on_call(const DriverCall& call) {
  if (call.is_entering()) unsettled_cubins = 0;  // they came in calls that are not watched
  if (unsettled_cubins == 0) return;
  if (!learns_from_launches_ || !call.launches())
    return settle(call.has_succeeded() ? module_loaded_by(call) : nullptr);
  if (const std::optional<LaunchCall> launch = call.kernel(); launch && call.has_succeeded())
    settle(module_of_function(loaded_function(launch->function)));
}

CUfunction KernelCubins::load(CUfunction function_or_kernel) {
  unsettled_cubins = 0;
  CUfunction function = loaded_function(function_or_kernel);
  cuda::function_attribute(function, CU_FUNC_ATTRIBUTE_NUM_REGS);
  settle(module_of_function(function));
  return function;
}

std::shared_ptr<const Bytes> KernelCubins::find(CUcontext context, CUfunction function,
                                                const std::string& symbol) {
  CUmodule handle = module_of_function(function);
  if (handle == nullptr) fail("the driver does not tell its module");
  const std::vector<LoadedCode::Module> modules = code_.modules_with(symbol);
  if (const auto own = std::ranges::find(modules, handle, &LoadedCode::Module::handle);
      own != modules.end())
    return own->cubin;
  std::shared_ptr<const Bytes> found;
  for (const LoadedCode::Module& module : modules) {
    if (module.context != context) continue;
    if (found && *found != *module.cubin) fail("several modules have a kernel of its name");
    found = module.cubin;
  }
  if (!found) fail("the driver did not show its code");
  return found;
}

}  // namespace warpglass::collect
