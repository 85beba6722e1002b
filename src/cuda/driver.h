#pragma once

#include <span>

#include <cuda.h>

#include <chrono>
#include <string>
#include <vector>

namespace warpglass::cuda {

// clang-format off
#define WARPGLASS_DRIVER_FUNCTIONS(X) \
  X(cuCtxGetCurrent) X(cuCtxGetDevice) X(cuCtxGetLimit) X(cuCtxPopCurrent) X(cuCtxPushCurrent) \
  X(cuCtxSetLimit) X(cuCtxSynchronize) X(cuDeviceGetAttribute) X(cuDeviceGetCount) \
  X(cuDeviceGetName) X(cuDeviceTotalMem) X(cuEventCreate) X(cuEventDestroy) X(cuEventQuery) \
  X(cuEventRecord) X(cuDeviceGetPCIBusId) X(cuGraphChildGraphNodeGetGraph) X(cuGraphGetNodes) \
  X(cuGraphKernelNodeGetParams) X(cuGraphNodeGetType) X(cuStreamIsCapturing) \
  X(cuFuncGetAttribute) X(cuKernelGetAttribute) X(cuDeviceGetUuid) X(cuMemAllocHost) \
  X(cuMemFreeHost) X(cuStreamQuery) X(cuFuncGetModule) X(cuKernelGetFunction) \
  X(cuDevicePrimaryCtxGetState) X(cuDevicePrimaryCtxRelease) \
  X(cuDevicePrimaryCtxRetain) X(cuDriverGetVersion) X(cuGetErrorString) X(cuInit) \
  X(cuLaunchKernel) X(cuLibraryGetGlobal) X(cuLibraryGetModule) X(cuLibraryLoadData) \
  X(cuLibraryGetKernel) X(cuLibraryUnload) X(cuMemAlloc) X(cuMemFree) X(cuMemGetInfo) X(cuMemHostGetDevicePointer) \
  X(cuMemHostRegister) X(cuMemcpy2DAsync) X(cuMemcpyDtoHAsync) \
  X(cuMemcpyHtoDAsync) X(cuMemsetD8Async) X(cuModuleGetFunction) X(cuModuleGetGlobal) \
  X(cuModuleLoadData) X(cuModuleLoadDataEx) X(cuModuleUnload) X(cuStreamCreate) \
  X(cuStreamSynchronize) X(cuThreadExchangeStreamCaptureMode) X(cuGraphKernelNodeGetAttribute)
// clang-format on

// The driver's functions. It is opened at run time, so that all else works where there is none.
struct Driver {
#define WARPGLASS_DECLARE(name) decltype(&::name) name;  // NOLINT(bugprone-macro-parentheses)
  WARPGLASS_DRIVER_FUNCTIONS(WARPGLASS_DECLARE)
#undef WARPGLASS_DECLARE
  CUresult (*cuCtxRecordEvent)(CUcontext, CUevent);     // null before CUDA 12.5
  CUresult (*cuFuncGetName)(const char**, CUfunction);  // these three are null before CUDA 12.3
  decltype(&::cuGraphGetEdges_v2) cuGraphGetEdges_v2;
  CUresult (*cuKernelGetName)(const char**, CUkernel);
};

// These two throw Error if there is no driver, or too old a one.
const Driver& driver();
void* find_in_driver(const char* name);

// Fills one member of `functions`. The first macro lets cuda.h add its version suffix to the name.
#define WARPGLASS_QUOTE(name) #name
#define WARPGLASS_FIND_IN_DRIVER(name) \
  functions.name =                     \
      reinterpret_cast<decltype(functions.name)>(find_in_driver(WARPGLASS_QUOTE(name)));

// Throws Error("cannot ACTION: the driver's words") unless the call succeeded.
void check(CUresult result, const char* action);

struct Gpu {
  CUdevice device = 0;
  std::string name;
  uint32_t sm = 0;  // the architecture
  uint32_t sm_count = 0;
  size_t memory_bytes = 0;
};
Gpu describe_gpu(CUdevice device);
std::vector<Gpu> all_gpus();
// Null if the GPU has none just now.
CUcontext primary_context(CUdevice device);
// Of the current context's GPU.
size_t free_gpu_memory();
int device_attribute(CUdevice device, CUdevice_attribute which);
// "GPU-6b1e...", as NVML names a CUDA device, whatever CUDA_VISIBLE_DEVICES is.
std::string uuid_of(int device);
// Throws Error if the driver does not tell. Asking loads the function.
int function_attribute(CUfunction function, CUfunction_attribute which);

// Both wait for their copy, and throw Error if it fails.
void read_from_gpu(CUdeviceptr from, std::span<uint8_t> to, CUstream stream);
void write_to_gpu(std::span<const uint8_t> from, CUdeviceptr to, CUstream stream);

// Whether the current context's work ends in time. It polls an event: synchronising could hang, and
// would print what kernels have left in the buffer of printf. An error counts as an end.
bool finishes_within(CUcontext context, std::chrono::milliseconds limit);

// Makes a context current, and lets this thread use it while some stream is being captured.
class ContextScope {
 public:
  explicit ContextScope(CUcontext context);
  ContextScope(const ContextScope&) = delete;
  ContextScope& operator=(const ContextScope&) = delete;
  ~ContextScope();

 private:
  CUstreamCaptureMode capture_mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
};

}  // namespace warpglass::cuda
