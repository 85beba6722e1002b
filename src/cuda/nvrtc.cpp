#include "cuda/nvrtc.h"

#include <dlfcn.h>

#include <filesystem>
#include <memory>

#include "base/error.h"
#include "cuda/cupti_search.h"

namespace warpglass::cuda {
namespace {

// Its few functions are declared here, since not every toolkit is installed with nvrtc.h.
using NvrtcProgram = void*;

void* open_nvrtc() {
  for (const std::filesystem::path& folder : cuda_library_folders()) {
    for (const char* file : {"libnvrtc.so.13", "libnvrtc.so.12"}) {
      void* const library = dlopen((folder / file).c_str(), RTLD_NOW);
      if (library == nullptr) continue;
      // It asks the loader for its other half by name, which fails in some of NVIDIA's wheels.
      int major = 0;
      int minor = 0;
      reinterpret_cast<int (*)(int*, int*)>(dlsym(library, "nvrtcVersion"))(&major, &minor);
      dlopen((folder / fmt::format("libnvrtc-builtins.so.{}.{}", major, minor)).c_str(), RTLD_NOW);
      return library;
    }
  }
  fail(
      "probes are compiled with NVRTC, and there is no libnvrtc.so.13 or .12.\n"
      "  Run `pip install nvidia-cuda-nvrtc-cu12` beside Warpglass's wheel, or set CUDA_HOME to a "
      "toolkit.");
}

template <typename... Arguments>
bool call_nvrtc(const char* name, Arguments... arguments) {
  static void* const library = open_nvrtc();
  void* const function = dlsym(library, name);
  if (function == nullptr) fail("this NVRTC lacks {}", name);
  return reinterpret_cast<int (*)(Arguments...)>(function)(arguments...) == 0;
}

std::string nvrtc_text(NvrtcProgram program, const std::string& getter) {
  size_t size = 0;
  call_nvrtc((getter + "Size").c_str(), program, &size);
  std::string text(size + 1, '\0');
  call_nvrtc(getter.c_str(), program, text.data());
  text.resize(text.find_last_not_of(std::string_view("\n\0", 2)) + 1);
  return text;
}

}  // namespace

std::string compile_to_ptx(const NamedText& source, const std::vector<NamedText>& headers) {
  std::vector<const char*> names;
  std::vector<const char*> texts;
  for (const NamedText& header : headers) {
    names.push_back(header.name.c_str());
    texts.push_back(header.text.c_str());
  }
  NvrtcProgram program = nullptr;
  if (!call_nvrtc("nvrtcCreateProgram", &program, source.text.c_str(), source.name.c_str(),
                  static_cast<int>(headers.size()), texts.data(), names.data())) {
    fail("NVRTC cannot take {}", source.name);
  }
  const std::shared_ptr<void> destroyer(
      nullptr, [&](void*) { call_nvrtc("nvrtcDestroyProgram", &program); });
  // The PTX serves for every GPU, so it is that of the oldest.
  const std::vector<const char*> options{"-arch=compute_75", "-rdc=true", "-std=c++17", "-lineinfo",
                                         "-default-device"};
  const bool compiled =
      call_nvrtc("nvrtcCompileProgram", program, static_cast<int>(options.size()), options.data());
  const std::string messages = nvrtc_text(program, "nvrtcGetProgramLog");
  if (!compiled) fail("cannot compile {}:\n{}", source.name, messages);
  if (!messages.empty()) tell_user(messages);
  return nvrtc_text(program, "nvrtcGetPTX");
}

}  // namespace warpglass::cuda
