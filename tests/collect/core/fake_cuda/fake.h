// A driver and a CUPTI with no GPU behind them, in one library. A kernel does nothing, but leaves
// the records, counters and traces that a real one would. All of it is for one thread at a time.
#pragma once

#include <cupti.h>

#include <functional>
#include <map>
#include <string>
#include <vector>

struct CUmod_st {
  std::string image;
  std::map<std::string, std::vector<uint64_t>> variables;
};

struct CUfunc_st {
  CUmodule module;
  std::string name;
};

struct CUgraphNode_st {
  CUgraphNodeType type;
  CUDA_KERNEL_NODE_PARAMS kernel;
  uint32_t number;
  bool is_enabled = true;
};

struct CUgraph_st {
  std::vector<CUgraphNode> nodes;  // a chain
};

struct CUgraphExec_st {
  std::vector<CUgraphNode_st> nodes;
};

namespace fake {

CUcontext the_context();

// Runs `work` between the callbacks of a driver call. It gets the call's correlation id.
CUresult report_call(CUpti_CallbackId id, const void* parameters, const char* symbol,
                     const std::function<void(uint32_t)>& work);
void report_resource(CUpti_CallbackId id, CUpti_ModuleResourceData* module = nullptr);
void report_own_call();

struct KernelStart {
  CUfunction function;
  unsigned blocks;
  uint32_t correlation;
  const CUgraphNode_st* node = nullptr;
};
// Makes CUPTI's records of a kernel. Gives whether counters run, and so hold up its launch.
bool record_kernel(const KernelStart& start);
void run_kernel(const KernelStart& start);
bool is_gpu_idle();

}  // namespace fake

#define FAKE_CALL(name) CUPTI_DRIVER_TRACE_CBID_##name
