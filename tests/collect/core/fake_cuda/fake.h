// A driver and a CUPTI with no GPU behind them, in one library. Most kernels do nothing, but leave
// the records, counters and traces that a real one would. All of it is for one thread at a time.
#pragma once

#include <cupti.h>

#include <functional>
#include <map>
#include <string>
#include <vector>

struct CUctx_st {
  int gpu;
  bool exists = false;
};

struct CUmod_st {
  CUcontext context;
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
  std::vector<uint64_t> arguments;
  std::vector<void*> argument_places;
  CUDA_HOST_NODE_PARAMS host{};
};

struct CUgraph_st {
  std::vector<CUgraphNode> nodes;  // a chain
};

struct CUgraphExec_st {
  std::vector<CUgraphNode_st> nodes;
};

namespace fake {

template <typename T>
CUresult give(T* to, std::type_identity_t<T> value) {
  if (to != nullptr) *to = value;
  return CUDA_SUCCESS;
}

inline void* on_host(CUdeviceptr address) { return reinterpret_cast<void*>(address); }

// Each of the FAKE_GPUS has one context. This is the first until another is made current.
CUcontext current_context();
// Ends the program if what belongs to one context is used in another, as a real driver refuses.
void require_current(CUcontext owner, const char* what);

// Runs `work` between the callbacks of a driver call. It gets the call's correlation id.
CUresult report_call(CUpti_CallbackId id, const void* parameters, const char* symbol,
                     const std::function<void(uint32_t)>& work);
void report_resource(CUpti_CallbackId id, CUcontext context,
                     CUpti_ModuleResourceData* module = nullptr);
void report_own_call();

struct KernelStart {
  CUfunction function;
  unsigned blocks;
  uint32_t correlation;
  const CUgraphNode_st* node = nullptr;
  std::vector<uint64_t> arguments;
  CUstream stream = nullptr;
};
// All have eight bytes.
size_t parameters_of(CUfunction function);
std::vector<uint64_t> copy_of_arguments(CUfunction function, void** arguments);
// For the kernels that have parameters. Gives false if the kernel faults.
bool compute(const KernelStart& start);
uint64_t duration_ns(const KernelStart& start);
void add_allocation(uint64_t address, size_t bytes);
bool is_allocated(uint64_t address);
// Makes CUPTI's records of a kernel. Gives whether counters run, and so hold up its launch.
bool record_kernel(const KernelStart& start);
void run_kernel(const KernelStart& start);
bool is_gpu_idle();

}  // namespace fake

#define FAKE_CALL(name) CUPTI_DRIVER_TRACE_CBID_##name
