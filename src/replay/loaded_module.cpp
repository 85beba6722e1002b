#include "replay/loaded_module.h"

#include <memory>

#include "base/error.h"
#include "base/text.h"
#include "binary/elf/cubin.h"
#include "cuda/more_driver.h"

namespace warpglass::replay {

LoadedModule::LoadedModule(ByteView cubin) {
  const binary::Cubin parsed(cubin);  // the driver would trust a damaged one
  cuda::check(cuda::driver().cuModuleLoadData(&module_, cubin.data()), "load the kernel's code");
  for (const binary::Symbol* symbol : parsed.variables()) {
    Variable variable;
    size_t size = 0;
    if (cuda::driver().cuModuleGetGlobal(&variable.address, &size, module_, symbol->name.c_str()) !=
        CUDA_SUCCESS)
      continue;
    if (const Bytes& data = parsed.elf().section(symbol->entry.st_shndx).data; !data.empty())
      append_bytes(variable.compiled, slice(data, symbol->entry.st_value, symbol->entry.st_size));
    variable.compiled.resize(size);
    variable.loaded.resize(size);
    cuda::read_from_gpu(variable.address, variable.loaded, nullptr);
    variables_[symbol->name] = std::move(variable);
  }
}

CUfunction LoadedModule::kernel(const format::capture::Launch& launch,
                                const format::capture::Capture& capture) const {
  CUfunction function = nullptr;
  cuda::check(cuda::driver().cuModuleGetFunction(&function, module_, launch.symbol.c_str()),
              "find the kernel in its code");
  // An edited kernel may refuse a setting that it has no use for. If it has, its launch fails.
  for (auto [number, value] : capture.settings) {
    const auto which = static_cast<CUfunction_attribute>(number);
    if (int now = 0; cuda::driver().cuFuncGetAttribute(&now, which, function) == CUDA_SUCCESS &&
                     now != static_cast<int>(value))
      cuda::more_driver().cuFuncSetAttribute(function, which, static_cast<int>(value));
  }
  constexpr auto kMostShared = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
  if (std::cmp_less(cuda::function_attribute(function, kMostShared), launch.shared_bytes))
    cuda::more_driver().cuFuncSetAttribute(function, kMostShared,
                                           static_cast<int>(launch.shared_bytes));
  return function;
}

Bytes compile_ptx(ByteView ptx, unsigned most_registers) {
  const cuda::MoreDriver& cuda = cuda::more_driver();
  std::array<char, 8192> messages{};
  std::array options{CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
                     CU_JIT_MAX_REGISTERS};
  std::array<void*, 3> values{messages.data(), reinterpret_cast<void*>(messages.size() - 1),
                              reinterpret_cast<void*>(uintptr_t{most_registers})};
  CUlinkState state = nullptr;
  cuda::check(cuda.cuLinkCreate(most_registers != 0 ? 3 : 2, options.data(), values.data(), &state),
              "compile PTX");
  const std::shared_ptr<CUlinkState_st> ender(state, cuda.cuLinkDestroy);
  std::string text(as_text(ptx));
  void* cubin = nullptr;
  size_t size = 0;
  if (cuda.cuLinkAddData(state, CU_JIT_INPUT_PTX, text.data(), text.size() + 1, "PTX", 0, nullptr,
                         nullptr) != CUDA_SUCCESS ||
      cuda.cuLinkComplete(state, &cubin, &size) != CUDA_SUCCESS) {
    fail("the PTX does not compile:\n{}", trimmed(messages.data()));
  }
  return {static_cast<uint8_t*>(cubin), static_cast<uint8_t*>(cubin) + size};
}

}  // namespace warpglass::replay
