#include "collect/memory/module_variables.h"

#include <utility>

#include "base/error.h"
#include "cuda/driver.h"

namespace warpglass::collect {

std::vector<ModuleVariables::Variable> ModuleVariables::beside(CUfunction function_or_kernel,
                                                               const std::string& symbol) {
  CUfunction function = loaded_function(function_or_kernel);
  cuda::function_attribute(function, CU_FUNC_ATTRIBUTE_NUM_REGS);  // loads the code
  CUmodule module = nullptr;
  cuda::check(cuda::driver().cuFuncGetModule(&module, function), "find its module");
  const std::lock_guard lock(mutex_);
  if (std::exchange(removals_, code_.removals()) != code_.removals()) variables_.clear();
  if (const auto known = variables_.find(module); known != variables_.end()) return known->second;
  const auto names = code_.variables_beside(symbol);
  if (!names) fail("the driver did not show its code");
  std::vector<Variable>& variables = variables_[module];
  for (const std::string& name : *names) {
    Variable variable{name};
    // Some are of another module that has a kernel of this name.
    if (cuda::driver().cuModuleGetGlobal(&variable.address, &variable.size, module, name.c_str()) !=
        CUDA_SUCCESS)
      continue;
    allocations_.add(variable.address);
    variables.push_back(std::move(variable));
  }
  return variables;
}

}  // namespace warpglass::collect
