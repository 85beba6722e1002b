#pragma once

#include <fstream>
#include <map>
#include <sstream>

#include "collect/core/fake_cuda/fake.h"

inline const auto kStream = reinterpret_cast<CUstream>(0x10);

// Each has a cubin of its own in KERNEL_FOLDER, which is loaded at its first use in each context.
inline CUfunction kernel(const std::string& name) {
  static std::map<std::pair<CUcontext, std::string>, CUfunction> loaded;
  CUcontext context = nullptr;
  cuCtxGetCurrent(&context);
  CUfunction& function = loaded[{context, name}];
  if (function != nullptr) return function;
  std::ostringstream cubin;
  cubin << std::ifstream(KERNEL_FOLDER "/" + name + ".cubin").rdbuf();
  CUmodule module = nullptr;
  cuModuleLoadData(&module, cubin.str().data());
  cuModuleGetFunction(&function, module, name.c_str());
  return function;
}
