#include "collect/cupti_library.h"

#include <dlfcn.h>
#include <link.h>

#include <filesystem>
#include <vector>

#include "base/error.h"
#include "base/process.h"
#include "collect/driver.h"

namespace warpglass::collect {
namespace {

namespace fs = std::filesystem;

constexpr int kOldestMajor = 12;

std::vector<fs::path> folders_to_search() {
  std::vector<fs::path> toolkits{environment_value("CUDA_HOME"), environment_value("CUDA_PATH")};
  if (const auto nvcc = find_program("nvcc")) {
    std::error_code ignored;
    toolkits.push_back(fs::canonical(*nvcc, ignored).parent_path().parent_path());
  }
  toolkits.emplace_back("/usr/local/cuda");
  // The empty one leaves it to the loader, which prefers a CUPTI that the program has already.
  std::vector<fs::path> folders{""};
  for (const fs::path& toolkit : toolkits) {
    if (toolkit.empty()) continue;
    for (const char* below : {"lib64", "lib", "extras/CUPTI/lib64"}) {
      folders.push_back(toolkit / below);
    }
  }
  return folders;
}

}  // namespace

Cupti::Cupti() {
  int driver_version = 0;
  collect::check(driver().cuDriverGetVersion(&driver_version), "ask for the driver's version");
  for (const fs::path& folder : folders_to_search()) {
    for (int major = driver_version / 1000; major >= kOldestMajor; --major) {
      library_ = dlopen((folder / fmt::format("libcupti.so.{}", major)).c_str(), RTLD_NOW);
      if (library_ == nullptr) continue;
      link_map* loaded = nullptr;
      if (dlinfo(library_, RTLD_DI_LINKMAP, &loaded) == 0) path_ = loaded->l_name;
      return;
    }
  }
  fail("cannot find libcupti.so.{}", driver_version / 1000);
}

template <typename Function>
Function* Cupti::find(const char* name) const {
  void* function = dlsym(library_, name);
  if (function == nullptr) fail("{} has no {}", path_, name);
  return reinterpret_cast<Function*>(function);
}

void Cupti::check(CUptiResult result) const {
  if (result == CUPTI_SUCCESS) return;
  if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED) {
    fail("another profiler uses CUPTI, which serves one at a time");
  }
  const char* words = "no description";
  find<decltype(cuptiGetResultString)>("cuptiGetResultString")(result, &words);
  fail("{} refuses to watch the driver: {}", path_, words);
}

void Cupti::subscribe(CUpti_CallbackFunc callback) {
  check(find<decltype(cuptiSubscribe)>("cuptiSubscribe")(&subscriber_, callback, nullptr));
}

void Cupti::enable(CUpti_CallbackDomain domain, CUpti_CallbackId id) {
  check(find<decltype(cuptiEnableCallback)>("cuptiEnableCallback")(1, subscriber_, domain, id));
}

}  // namespace warpglass::collect
