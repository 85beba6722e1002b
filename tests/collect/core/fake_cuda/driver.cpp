// Starting the driver, and loading code.
#include <cudaProfiler.h>
#include <dlfcn.h>
#include <elf.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "fake.h"

using fake::give;

namespace {

constexpr size_t kMemoryBytes = size_t{64} << 20;

uint32_t modules = 0;

std::string copy_of_cubin(const void* image) {
  const auto& header = *static_cast<const Elf64_Ehdr*>(image);
  if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0) return "";
  return {static_cast<const char*>(image),
          std::max(header.e_shoff + size_t{header.e_shnum} * header.e_shentsize,
                   header.e_phoff + size_t{header.e_phnum} * header.e_phentsize)};
}

}  // namespace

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

CUresult cuDeviceTotalMem(size_t* bytes, CUdevice /*device*/) { return give(bytes, kMemoryBytes); }

CUresult cuMemGetInfo(size_t* free, size_t* total) {
  give(total, kMemoryBytes);
  return give(free, kMemoryBytes);
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute which, CUdevice /*device*/) {
  if (which == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) return give(value, 9);
  return give(value, which == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT ? 1 : 0);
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
    const std::string& cubin =
        (*module = new CUmod_st{fake::current_context(), copy_of_cubin(parameters.image)})->image;
    CUpti_ModuleResourceData loaded{++modules, cubin.size(), cubin.data()};
    if (!cubin.empty())
      fake::report_resource(CUPTI_CBID_RESOURCE_MODULE_LOADED, fake::current_context(), &loaded);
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
