#pragma once

#include <filesystem>

#include "format/capture/records.h"

namespace warpglass::replay {

struct EditedCode {
  Bytes image;  // a cubin, or PTX
  bool is_ptx = false;
  std::string symbol;
};

struct EditRequest {
  // CUDA source, which nvcc compiles, or any file that holds GPU code, such as a rebuilt program.
  std::filesystem::path file;
  std::vector<std::string> compiler_flags;
  // A regular expression. If it is empty, the kernel is that of the captured one's name, or the
  // file's only one.
  std::string kernel;
};

// It needs no GPU. Throws Error with the compiler's messages, or if there is no such kernel.
EditedCode find_edited_code(const EditRequest& request, const format::capture::Capture& capture);

}  // namespace warpglass::replay
