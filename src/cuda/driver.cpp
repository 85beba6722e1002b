#include "cuda/driver.h"

#include <dlfcn.h>
#include <fmt/ranges.h>

#include <array>
#include <thread>

#include "base/error.h"

namespace warpglass::cuda {
namespace {

void* driver_library() {
  static void* const library = [] {
    void* opened = dlopen("libcuda.so.1", RTLD_NOW);
    if (opened == nullptr) fail("there is no NVIDIA driver: {}", dlerror());
    return opened;
  }();
  return library;
}

template <typename Function>
void find_optional(const char* name, Function& function) {
  function = reinterpret_cast<Function>(dlsym(driver_library(), name));
}

Driver open_driver() {
  Driver functions{};
  WARPGLASS_DRIVER_FUNCTIONS(WARPGLASS_FIND_IN_DRIVER)
  find_optional("cuCtxRecordEvent", functions.cuCtxRecordEvent);
  find_optional("cuFuncGetName", functions.cuFuncGetName);
  find_optional("cuGraphGetEdges_v2", functions.cuGraphGetEdges_v2);
  find_optional("cuKernelGetName", functions.cuKernelGetName);
  return functions;
}

}  // namespace

void* find_in_driver(const char* name) {
  void* function = dlsym(driver_library(), name);
  if (function == nullptr) fail("the NVIDIA driver is too old: it has no {}", name);
  return function;
}

const Driver& driver() {
  static const Driver functions = open_driver();
  return functions;
}

void check(CUresult result, const char* action) {
  if (result == CUDA_SUCCESS) return;
  const char* words = nullptr;
  driver().cuGetErrorString(result, &words);
  fail("cannot {}: {} (CUDA error {})", action, words != nullptr ? words : "no description",
       static_cast<int>(result));
}

int device_attribute(CUdevice device, CUdevice_attribute which) {
  int value = 0;
  check(driver().cuDeviceGetAttribute(&value, which, device), "ask about the GPU");
  return value;
}

int function_attribute(CUfunction function, CUfunction_attribute which) {
  int value = 0;
  check(driver().cuFuncGetAttribute(&value, which, function), "ask about the kernel");
  return value;
}

size_t free_gpu_memory() {
  size_t free = 0;
  size_t total = 0;
  check(driver().cuMemGetInfo(&free, &total), "ask for the GPU's free memory");
  return free;
}

Gpu describe_gpu(CUdevice device) {
  const auto attribute = [&](CUdevice_attribute which) {
    return static_cast<uint32_t>(device_attribute(device, which));
  };
  std::array<char, 256> name{};
  check(driver().cuDeviceGetName(name.data(), name.size() - 1, device), "ask about the GPU");
  size_t memory_bytes = 0;
  check(driver().cuDeviceTotalMem(&memory_bytes, device), "ask about the GPU");
  return {device, name.data(),
          attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) * 10 +
              attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR),
          attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT), memory_bytes};
}

std::string uuid_of(int device) {
  CUuuid uuid{};
  check(driver().cuDeviceGetUuid(&uuid, device), "ask for the GPU's UUID");
  const auto part = [&](size_t first, size_t end) {
    const auto* const bytes = reinterpret_cast<const uint8_t*>(uuid.bytes);
    return fmt::format("{:02x}", fmt::join(bytes + first, bytes + end, ""));
  };
  return fmt::format("GPU-{}-{}-{}-{}-{}", part(0, 4), part(4, 6), part(6, 8), part(8, 10),
                     part(10, 16));
}

std::vector<Gpu> all_gpus() {
  int count = 0;
  check(driver().cuDeviceGetCount(&count), "count the GPUs");
  std::vector<Gpu> gpus(static_cast<size_t>(count));
  for (int device = 0; device < count; ++device) gpus[device] = describe_gpu(device);
  return gpus;
}

CUcontext primary_context(CUdevice device) {
  unsigned flags = 0;
  int active = 0;
  CUcontext primary = nullptr;
  if (driver().cuDevicePrimaryCtxGetState(device, &flags, &active) != CUDA_SUCCESS || active == 0 ||
      driver().cuDevicePrimaryCtxRetain(&primary, device) != CUDA_SUCCESS) {
    return nullptr;
  }
  driver().cuDevicePrimaryCtxRelease(device);
  return primary;
}

void read_from_gpu(CUdeviceptr from, std::span<uint8_t> to, CUstream stream) {
  check(driver().cuMemcpyDtoHAsync(to.data(), from, to.size(), stream), "read GPU memory");
  check(driver().cuStreamSynchronize(stream), "read GPU memory");
}

void write_to_gpu(std::span<const uint8_t> from, CUdeviceptr to, CUstream stream) {
  check(driver().cuMemcpyHtoDAsync(to, from.data(), from.size(), stream), "write GPU memory");
  check(driver().cuStreamSynchronize(stream), "write GPU memory");
}

bool finishes_within(CUcontext context, std::chrono::milliseconds limit) {
  CUevent event = nullptr;
  if (driver().cuEventCreate(&event, CU_EVENT_DISABLE_TIMING) != CUDA_SUCCESS) return true;
  const auto record_all = driver().cuCtxRecordEvent;
  CUresult state = record_all != nullptr ? record_all(context, event)
                                         : driver().cuEventRecord(event, CU_STREAM_LEGACY);
  const auto deadline = std::chrono::steady_clock::now() + limit;
  if (state == CUDA_SUCCESS) {
    while ((state = driver().cuEventQuery(event)) == CUDA_ERROR_NOT_READY &&
           std::chrono::steady_clock::now() < deadline) {
      std::this_thread::sleep_for(std::chrono::microseconds(200));
    }
  }
  driver().cuEventDestroy(event);
  return state != CUDA_ERROR_NOT_READY;
}

ContextScope::ContextScope(CUcontext context) {
  check(driver().cuCtxPushCurrent(context), "use the program's CUDA context");
  driver().cuThreadExchangeStreamCaptureMode(&capture_mode_);
}

ContextScope::~ContextScope() {
  driver().cuThreadExchangeStreamCaptureMode(&capture_mode_);
  CUcontext popped = nullptr;
  driver().cuCtxPopCurrent(&popped);
}

}  // namespace warpglass::cuda
