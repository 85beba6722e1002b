#include "collect/core/launch_call.h"

#include "cuda/more_driver.h"

namespace warpglass::collect {

const char* symbol_of_kernel(CUfunction function_or_kernel) {
  const cuda::Driver& cuda = cuda::driver();
  const char* symbol = nullptr;
  if (cuda.cuFuncGetName != nullptr &&
      cuda.cuFuncGetName(&symbol, function_or_kernel) != CUDA_SUCCESS) {
    cuda.cuKernelGetName(&symbol, reinterpret_cast<CUkernel>(function_or_kernel));
  }
  return symbol;
}

CUfunction loaded_function(CUfunction function_or_kernel) {
  int registers = 0;
  if (cuda::driver().cuFuncGetAttribute(&registers, CU_FUNC_ATTRIBUTE_NUM_REGS,
                                        function_or_kernel) == CUDA_SUCCESS) {
    return function_or_kernel;
  }
  CUfunction function = nullptr;
  cuda::check(
      cuda::driver().cuKernelGetFunction(&function, reinterpret_cast<CUkernel>(function_or_kernel)),
      "load it");
  return function;
}

CUresult launch_like(const LaunchCall& launch, CUfunction function) {
  std::vector<CUlaunchAttribute> kept;
  for (const CUlaunchAttribute& each : std::span(launch.config.attrs, launch.config.numAttrs)) {
    if (each.id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION ||
        each.id == CU_LAUNCH_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE ||
        each.id == CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW ||
        each.id == CU_LAUNCH_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT ||
        each.id == CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN ||
        each.id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE) {
      kept.push_back(each);
    }
  }
  if (launch.cooperative) {
    kept.push_back({.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE});
    kept.back().value.cooperative = 1;
  }
  CUlaunchConfig config = launch.config;
  config.attrs = kept.data();
  config.numAttrs = kept.size();
  return cuda::more_driver().cuLaunchKernelEx(&config, function, launch.arguments, launch.extra);
}

Bytes packed_arguments(const LaunchCall& launch, CUfunction function) {
  Bytes packed;
  if (launch.arguments != nullptr) {
    size_t offset = 0;
    size_t size = 0;
    for (size_t i = 0;
         cuda::more_driver().cuFuncGetParamInfo(function, i, &offset, &size) == CUDA_SUCCESS; ++i) {
      packed.resize(std::max(packed.size(), offset + size));
      std::memcpy(packed.data() + offset, launch.arguments[i], size);
    }
    return packed;
  }
  const uint8_t* buffer = nullptr;
  size_t size = 0;
  for (void** pair = launch.extra; pair != nullptr && *pair != CU_LAUNCH_PARAM_END; pair += 2) {
    if (*pair == CU_LAUNCH_PARAM_BUFFER_POINTER) buffer = static_cast<const uint8_t*>(pair[1]);
    if (*pair == CU_LAUNCH_PARAM_BUFFER_SIZE) size = *static_cast<const size_t*>(pair[1]);
  }
  if (buffer != nullptr) packed.assign(buffer, buffer + size);
  return packed;
}

std::vector<uint64_t> pointer_sized_arguments(ByteView packed, CUfunction function) {
  std::vector<uint64_t> values;
  size_t offset = 0;
  size_t size = 0;
  for (size_t i = 0;
       cuda::more_driver().cuFuncGetParamInfo(function, i, &offset, &size) == CUDA_SUCCESS; ++i) {
    if (size == sizeof(uint64_t)) values.push_back(load<uint64_t>(packed, offset));
  }
  return values;
}

}  // namespace warpglass::collect
