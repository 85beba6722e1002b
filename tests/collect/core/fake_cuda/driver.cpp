// One GPU with one context, whose memory is the host's.
#include <cudaProfiler.h>
#include <dlfcn.h>
#include <elf.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "fake.h"

using fake::give;

namespace {

constexpr size_t kMemoryBytes = size_t{64} << 20;

bool has_context = false;
uint32_t modules = 0;

std::string copy_of_cubin(const void* image) {
  const auto& header = *static_cast<const Elf64_Ehdr*>(image);
  if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0) return "";
  return {static_cast<const char*>(image),
          std::max(header.e_shoff + size_t{header.e_shnum} * header.e_shentsize,
                   header.e_phoff + size_t{header.e_phnum} * header.e_phentsize)};
}

}  // namespace

CUcontext fake::the_context() { return reinterpret_cast<CUcontext>(&has_context); }

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
CUresult cuInit(unsigned /*flags*/) {
  if (const char* collector = std::getenv("CUDA_INJECTION64_PATH"); collector && *collector != 0) {
    reinterpret_cast<int (*)()>(dlsym(dlopen(collector, RTLD_NOW), "InitializeInjection"))();
  }
  return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int* version) {
  fake::report_own_call();
  return give(version, CUDA_VERSION);
}

CUresult cuCtxGetCurrent(CUcontext* context) {
  return give(context, has_context ? fake::the_context() : nullptr);
}

CUresult cuDeviceGetCount(int* count) { return give(count, 1); }

CUresult cuDeviceTotalMem(size_t* bytes, CUdevice /*device*/) { return give(bytes, kMemoryBytes); }

CUresult cuMemGetInfo(size_t* free, size_t* total) {
  give(total, kMemoryBytes);
  return give(free, kMemoryBytes);
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute which, CUdevice /*device*/) {
  if (which == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) return give(value, 9);
  return give(value, which == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT ? 1 : 0);
}

// Tests that run at the same time must not take turns at one GPU.
CUresult cuDeviceGetPCIBusId(char* id, int size, CUdevice /*device*/) {
  const char* const given = std::getenv("FAKE_BUS");
  std::snprintf(id, size, "%s", given != nullptr ? given : "fake");
  return CUDA_SUCCESS;
}

// It takes as long as a real one, so the collector's own thread gets to work meanwhile.
CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  const cuDevicePrimaryCtxRetain_params parameters{context, device};
  return fake::report_call(FAKE_CALL(cuDevicePrimaryCtxRetain), &parameters, nullptr, [&](auto) {
    *context = fake::the_context();
    if (std::exchange(has_context, true)) return;
    usleep(250'000);
    fake::report_resource(CUPTI_CBID_RESOURCE_CONTEXT_CREATED);
  });
}

CUresult cuDevicePrimaryCtxGetState(CUdevice /*device*/, unsigned* /*flags*/, int* active) {
  return give(active, has_context ? 1 : 0);
}

CUresult cuProfilerStart() {
  return fake::report_call(FAKE_CALL(cuProfilerStart), nullptr, nullptr, [](auto) {});
}

CUresult cuProfilerStop() {
  return fake::report_call(FAKE_CALL(cuProfilerStop), nullptr, nullptr, [](auto) {});
}

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  cuModuleLoadData_params parameters{module, image};  // the collector may swap the image
  return fake::report_call(FAKE_CALL(cuModuleLoadData), &parameters, nullptr, [&](auto) {
    const std::string& cubin = (*module = new CUmod_st{copy_of_cubin(parameters.image)})->image;
    CUpti_ModuleResourceData loaded{++modules, cubin.size(), cubin.data()};
    if (!cubin.empty()) fake::report_resource(CUPTI_CBID_RESOURCE_MODULE_LOADED, &loaded);
  });
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  const cuModuleGetFunction_params parameters{function, module, name};
  return fake::report_call(FAKE_CALL(cuModuleGetFunction), &parameters, nullptr, [&](auto) {
    *function = new CUfunc_st{module, name};
  });
}

CUresult cuModuleGetGlobal(CUdeviceptr* address, size_t* bytes, CUmodule module, const char* name) {
  constexpr size_t kWords = 1024;
  if (module->image.find(name) == std::string::npos) return CUDA_ERROR_NOT_FOUND;
  give(bytes, kWords * sizeof(uint64_t));
  const auto variable = module->variables.try_emplace(name, kWords).first;
  const auto begin = reinterpret_cast<CUdeviceptr>(variable->second.data());
  fake::add_allocation(begin, kWords * sizeof(uint64_t));
  return give(address, begin);
}

CUresult cuFuncGetModule(CUmodule* module, CUfunction function) {
  return give(module, function->module);
}

CUresult cuFuncGetName(const char** name, CUfunction function) {
  return give(name, function->name.c_str());
}

CUresult cuFuncGetParamInfo(CUfunction function, size_t index, size_t* offset, size_t* size) {
  if (index >= fake::parameters_of(function)) return CUDA_ERROR_INVALID_VALUE;
  give(offset, index * sizeof(uint64_t));
  return give(size, sizeof(uint64_t));
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
