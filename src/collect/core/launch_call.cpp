#include "collect/core/launch_call.h"

#include <algorithm>

#include "cuda/driver.h"
#include "cuda/stored_launch.h"

namespace warpglass::collect {
namespace {

// A call may give all its arguments in one buffer.
ByteView argument_buffer(void** extra) {
  const uint8_t* buffer = nullptr;
  size_t size = 0;
  for (void** pair = extra; pair != nullptr && *pair != CU_LAUNCH_PARAM_END; pair += 2) {
    if (*pair == CU_LAUNCH_PARAM_BUFFER_POINTER) buffer = static_cast<const uint8_t*>(pair[1]);
    if (*pair == CU_LAUNCH_PARAM_BUFFER_SIZE) size = *static_cast<const size_t*>(pair[1]);
  }
  return {buffer, buffer != nullptr ? size : 0};
}

std::vector<Bytes> arguments_of(const LaunchCall& launch, CUfunction function) {
  const ByteView buffer = argument_buffer(launch.extra);
  std::vector<Bytes> arguments;
  for (const auto& [offset, size] : cuda::parameter_places(function)) {
    const ByteView given =
        launch.arguments != nullptr
            ? ByteView(static_cast<const uint8_t*>(launch.arguments[arguments.size()]), size)
            : buffer.subspan(std::min(offset, buffer.size()));
    std::copy_n(given.begin(), std::min(size, given.size()), arguments.emplace_back(size).begin());
  }
  return arguments;
}

}  // namespace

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

format::capture::Launch stored_launch(const LaunchCall& launch) {
  const CUlaunchConfig& config = launch.config;
  CUfunction function = loaded_function(launch.function);
  const char* const symbol = symbol_of_kernel(function);
  format::capture::Launch stored{symbol != nullptr ? symbol : "",
                                 {config.gridDimX, config.gridDimY, config.gridDimZ},
                                 {config.blockDimX, config.blockDimY, config.blockDimZ},
                                 config.sharedMemBytes,
                                 arguments_of(launch, function)};
  for (const CUlaunchAttribute& each : std::span(config.attrs, config.numAttrs)) {
    if (std::ranges::count(cuda::kLaunchAttributes, each.id) != 0)
      cuda::set_attribute(stored, each.id, each.value);
  }
  if (launch.cooperative)
    cuda::set_attribute(stored, CU_LAUNCH_ATTRIBUTE_COOPERATIVE, {.cooperative = 1});
  return stored;
}

}  // namespace warpglass::collect
