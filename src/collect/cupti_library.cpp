#include "collect/cupti_library.h"

#include <cupti_version.h>
#include <dlfcn.h>
#include <link.h>

#include <filesystem>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/process.h"
#include "collect/driver.h"

namespace warpglass::collect {
namespace {

namespace fs = std::filesystem;

constexpr int kOldestMajor = 12;

std::string path_of(void* library) {
  link_map* loaded = nullptr;
  return dlinfo(library, RTLD_DI_LINKMAP, &loaded) == 0 ? loaded->l_name : "";
}

// From CUDA 13 on the number is XXYYZZ, and updates, which change only ZZ, are compatible.
std::string release_of(uint32_t version) {
  if (version < 130000) return fmt::format("API version {}", version);
  return fmt::format("{}.{}", version / 10000, version / 100 % 100);
}

void* open_newest_cupti() {
  int driver_version = 0;
  check(driver().cuDriverGetVersion(&driver_version), "ask for the driver's version");
  for (const fs::path& folder : cuda_library_folders()) {
    for (int major = driver_version / 1000; major >= kOldestMajor; --major) {
      const fs::path file = folder / fmt::format("libcupti.so.{}", major);
      if (void* library = dlopen(file.c_str(), RTLD_NOW)) return library;
    }
  }
  fail("cannot find libcupti.so.{}", driver_version / 1000);
}

// CUPTI opens its helper libraries with RTLD_DEEPBIND, for which a sanitizer ends the program.
void refuse_sanitizers() {
  for (const auto& [mark, sanitizer] : {std::pair("__asan_init", "address"),
                                        {"__tsan_init", "thread"},
                                        {"__msan_init", "memory"}}) {
    if (dlsym(RTLD_DEFAULT, mark) == nullptr) continue;
    fail(
        "counters and samples would end a program that is built with -fsanitize={}. Build it "
        "without",
        sanitizer);
  }
}

void* open_matching_cupti() {
  refuse_sanitizers();
  const std::string file = fmt::format("libcupti.so.{}", CUDA_VERSION / 1000);
  const std::string wanted = release_of(CUPTI_API_VERSION);
  std::string found = "there is no " + file;
  // Two copies in one process would share their helper libraries.
  const bool already_loaded = dlopen(file.c_str(), RTLD_NOW | RTLD_NOLOAD) != nullptr;
  for (const fs::path& folder : cuda_library_folders()) {
    void* library = dlopen((folder / file).c_str(), RTLD_NOW);
    if (library == nullptr) continue;
    uint32_t version = 0;
    void* get_version = dlsym(library, "cuptiGetVersion");
    if (get_version != nullptr) reinterpret_cast<decltype(&cuptiGetVersion)>(get_version)(&version);
    if (release_of(version) == wanted) return library;
    found = fmt::format("{} is {}", path_of(library), release_of(version));
    dlclose(library);
    if (already_loaded) break;
  }
  fail(
      "counters and samples need CUPTI {}, but {}. Install that one and {}, or build Warpglass "
      "with your toolkit",
      wanted, found, already_loaded ? "name it in LD_PRELOAD" : "set CUDA_HOME to it");
}

}  // namespace

std::vector<fs::path> cuda_library_folders() {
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

Cupti::Cupti() : Cupti(open_newest_cupti()) {}

Cupti::Cupti(void* library) : functions_(library, kCuptiFunctions), path_(path_of(library)) {}

Cupti& Cupti::for_measuring() {
  // It is never destroyed, since it is used while the program exits.
  static auto* const cupti = new Cupti(open_matching_cupti());
  return *cupti;
}

void* Cupti::find_symbol(const char* name) const {
  void* function = functions_.find<void>(name);
  if (function == nullptr) fail("{} has no {}", path_, name);
  return function;
}

std::string Cupti::explain(CUptiResult failure, const char* function) const {
  switch (failure) {
    case CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED:
      return "another profiler uses CUPTI, which serves one at a time";
    case CUPTI_ERROR_INSUFFICIENT_PRIVILEGES:
      return "the driver allows counters and samples to administrators only. Record as root (in a "
             "container, with CAP_SYS_ADMIN), or load the driver with "
             "NVreg_RestrictProfilingToAdminUsers=0";
    case CUPTI_ERROR_HARDWARE_BUSY:
      return "another process holds the GPU's counters. End it, or pause DCGM with `dcgmi profile "
             "--pause`";
    default:
      const char* words = "no description";
      find<decltype(cuptiGetResultString)>("cuptiGetResultString")(failure, &words);
      return fmt::format("{} failed with {}", function, words);
  }
}

void Cupti::check(CUptiResult result, const char* function) const {
  if (result != CUPTI_SUCCESS) throw Error(explain(result, function));
}

struct Cupti::Subscription {
  Cupti cupti;
  CUpti_CallbackFunc callback;
  OnStop on_stop;

  static void CUPTIAPI dispatch(void* self, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                                const void* data) {
    const auto& subscription = *static_cast<const Subscription*>(self);
    if (domain != CUPTI_CB_DOMAIN_STATE) return subscription.callback(nullptr, domain, id, data);
    try {
      const CUptiResult failure = static_cast<const CUpti_StateData*>(data)->notification.result;
      subscription.on_stop(subscription.cupti.explain(failure, "it"));
    } catch (const std::exception& error) {
      tell_user(error.what());
    }
  }
};

void Cupti::subscribe(CUpti_CallbackFunc callback, OnStop on_stop) {
  // It is never destroyed, since CUPTI may call back until the program's very end.
  auto* const subscription = new Subscription{*this, callback, std::move(on_stop)};
  constexpr const char* kName = "cuptiSubscribe";
  check(find<decltype(cuptiSubscribe)>(kName)(&subscriber_, Subscription::dispatch, subscription),
        kName);
  // One that is too old to tell of its end refuses this.
  find<decltype(cuptiEnableCallback)>("cuptiEnableCallback")(1, subscriber_, CUPTI_CB_DOMAIN_STATE,
                                                             CUPTI_CBID_STATE_FATAL_ERROR);
}

void Cupti::enable(CUpti_CallbackDomain domain, CUpti_CallbackId id) {
  constexpr const char* kName = "cuptiEnableCallback";
  const CUptiResult result = find<decltype(cuptiEnableCallback)>(kName)(1, subscriber_, domain, id);
  if (domain == CUPTI_CB_DOMAIN_DRIVER_API && result == CUPTI_ERROR_INVALID_PARAMETER) return;
  check(result, kName);
}

void Cupti::enable_every_driver_call() {
  constexpr const char* kName = "cuptiEnableDomain";
  check(find<decltype(cuptiEnableDomain)>(kName)(1, subscriber_, CUPTI_CB_DOMAIN_DRIVER_API),
        kName);
}

}  // namespace warpglass::collect
