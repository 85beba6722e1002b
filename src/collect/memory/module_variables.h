#pragma once

#include "collect/core/loaded_code.h"
#include "collect/memory/allocation_log.h"

namespace warpglass::collect {

// Finds the variables of a kernel's module, and tells the log of allocations about them. Safe to
// share between threads.
class ModuleVariables {
 public:
  struct Variable {
    std::string name;
    CUdeviceptr address = 0;
    size_t size = 0;
  };

  ModuleVariables(LoadedCode& code, AllocationLog& allocations)
      : code_(code), allocations_(allocations) {}

  // Loads the kernel if that is still to do. Throws Error if its code has not been seen.
  std::vector<Variable> beside(CUfunction function_or_kernel, const std::string& symbol);

 private:
  LoadedCode& code_;
  AllocationLog& allocations_;
  std::mutex mutex_;
  std::map<CUmodule, std::vector<Variable>> variables_;
  uint64_t removals_ = 0;  // of modules, when variables_ was last emptied
};

}  // namespace warpglass::collect
