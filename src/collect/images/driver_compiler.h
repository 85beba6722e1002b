#pragma once

#include <vector>

#include "base/bytes.h"
#include "cuda/driver.h"

namespace warpglass::collect {

// The options of the program's call that loads an image.
struct CompileOptions {
  std::vector<CUjit_option> names;
  std::vector<void*> values;
};

// The cubin that the driver makes of an image that has no machine code for this GPU. The driver
// loads the image once and CUPTI shows the result, so it is the very code that would have run.
Bytes compile_with_driver(const void* image, CompileOptions options, const cuda::Gpu& gpu);

// For CUPTI's notice of a loaded module.
void note_compiled_cubin(CUcontext context, ByteView cubin);

}  // namespace warpglass::collect
