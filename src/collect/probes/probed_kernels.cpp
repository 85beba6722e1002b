#include "collect/probes/probed_kernels.h"

#include "base/error.h"

namespace warpglass::collect {
namespace {

// 0 if the module has none.
CUdeviceptr variable_of(CUlibrary library, CUmodule module,
                        const char* name = instrument::kTablesVariable) {
  CUdeviceptr address = 0;
  size_t size = 0;
  const CUresult result = library != nullptr
                              ? cuda::driver().cuLibraryGetGlobal(&address, &size, library, name)
                              : cuda::driver().cuModuleGetGlobal(&address, &size, module, name);
  return result == CUDA_SUCCESS ? address : 0;
}

// The runtime passes a CUkernel in place of a CUfunction.
CUmodule module_of_launch(CUfunction handle) {
  CUmodule module = nullptr;
  if (handle == nullptr || cuda::driver().cuFuncGetModule(&module, handle) == CUDA_SUCCESS)
    return module;
  const bool found = cuda::driver().cuKernelGetFunction(
                         &handle, reinterpret_cast<CUkernel>(handle)) == CUDA_SUCCESS &&
                     cuda::driver().cuFuncGetModule(&module, handle) == CUDA_SUCCESS;
  return found ? module : nullptr;
}

// The one that the driver takes: the newest of the GPU's own generation.
CubinWithProbes* cubin_for_this_gpu(const ProbedImage& image) {
  if (image.cubins.size() == 1) return image.cubins[0].get();
  CUdevice device = 0;
  cuda::check(cuda::driver().cuCtxGetDevice(&device), "find the context's GPU");
  const uint32_t sm = cuda::describe_gpu(device).sm;
  CubinWithProbes* best = nullptr;
  for (const auto& cubin : image.cubins) {
    const bool fits = cubin->sm / 10 == sm / 10 && cubin->sm <= sm;
    if (fits && (best == nullptr || best->sm < cubin->sm)) best = cubin.get();
  }
  return best;
}

}  // namespace

ProbedRun ProbedKernels::find(const std::string& symbol, CUfunction handle, CUcontext context) {
  const CUmodule launched = module_of_launch(handle);
  const CUdeviceptr wanted = launched != nullptr ? variable_of(nullptr, launched) : 0;
  std::shared_ptr<ProbedModule> home;
  CUdeviceptr tables = 0;
  CUdeviceptr any_attached = 0;
  for (const auto& module : modules_.loaded_after(0)) {
    if (!module->image.kernels.contains(std::hash<std::string>()(symbol))) continue;
    const std::lock_guard in_use(module->mutex);
    if (module->unloaded || (module->library == nullptr && module->context != context)) continue;
    const CUdeviceptr its_tables = variable_of(module->library, module->module);
    if (its_tables == 0 || (launched != nullptr && its_tables != wanted)) continue;
    if (home)
      fail("several modules have a kernel of that name, and a graph does not say which it runs");
    home = module;
    tables = its_tables;
    any_attached = variable_of(module->library, module->module, instrument::kAnyAttachedConstant);
  }
  CubinWithProbes* const cubin = home ? cubin_for_this_gpu(home->image) : nullptr;
  if (cubin == nullptr || !cubin->parts.kernels.contains(symbol))
    throw Error(rewriter_.why_unprobed(symbol));
  if (cubin->parts.has_any_attached && any_attached == 0)
    fail("the driver does not find the constant that opens its gate");

  const auto id = static_cast<uint32_t>(results_.size());
  const instrument::ProbedPart& part = cubin->parts.kernels.at(symbol);
  ProbedRun run{
      &results_.try_emplace({cubin->id, symbol}, id, symbol, *cubin, rewriter_.files(), recording_)
           .first->second,
      {tables + part.slot_offset},
      any_attached,
      part.has_unknown_stack};
  if (!cubin->parts.shared.opcodes.empty()) run.slots.push_back(tables);
  return run;
}

void ProbedKernels::save() {
  for (auto& [key, results] : results_) results.save();
}

}  // namespace warpglass::collect
