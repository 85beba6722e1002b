#pragma once

#include "collect/images/module_loads.h"
#include "collect/probes/probe_buffer.h"

namespace warpglass::collect {

// Finds the probes of a kernel that is about to be launched, and keeps each kernel's results. One
// thread at a time may use it.
class ProbedKernels {
 public:
  ProbedKernels(ProbeRewriter& rewriter, ModuleLoads& modules, Recording& recording)
      : rewriter_(rewriter), modules_(modules), recording_(recording) {}

  // In the current context. The handle tells kernels of one name apart; a graph's have none. Throws
  // Error, with the reason, if it cannot be probed.
  ProbedRun find(const std::string& symbol, CUfunction handle, CUcontext context);
  void save();

 private:
  ProbeRewriter& rewriter_;
  ModuleLoads& modules_;
  Recording& recording_;
  std::map<std::pair<uint32_t, std::string>, KernelResults> results_;  // by cubin and symbol
};

}  // namespace warpglass::collect
