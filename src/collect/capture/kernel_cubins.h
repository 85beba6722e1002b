#pragma once

#include "collect/core/driver_call.h"
#include "collect/core/loaded_code.h"
#include "cuda/cupti_library.h"

namespace warpglass::collect {

// Finds the very cubin of a launched kernel. CUPTI does not say which CUmodule a cubin became, so
// that is taken from the call during which it was loaded. Safe to share between threads.
class KernelCubins {
 public:
  explicit KernelCubins(LoadedCode& code) : code_(code) {}

  // For a recording that begins late. CUPTI then shows a module's cubin within each launch from it,
  // which is too late to capture that launch.
  void learn_from_launches(cuda::Cupti& cupti);
  bool awaits_launch_of(CUfunction function);

  // For each cubin that CUPTI shows. Gives whether the code has it already.
  bool note_use(uint32_t id);
  // It must get each call for which this holds.
  static bool follows(std::string_view call);
  void on_call(const DriverCall& call);

  // Makes the driver load a kernel's code, and gives its function in the current context.
  CUfunction load(CUfunction function_or_kernel);
  // Throws Error unless it is certain which cubin holds it: another
  // kernel of the same name would take other arguments.
  std::shared_ptr<const Bytes> find(CUcontext context, CUfunction function,
                                    const std::string& symbol);

 private:
  void settle(CUmodule module);

  LoadedCode& code_;
  bool learns_from_launches_ = false;
};

}  // namespace warpglass::collect
