#include "cuda/cupti_library.h"

#include <cupti_activity.h>

#include <cupti_version.h>
#include <dlfcn.h>

#include <filesystem>
#include <utility>
#include <vector>

#include "base/error.h"
#include "cuda/cupti_search.h"
#include "cuda/driver.h"

namespace warpglass::cuda {
namespace {

namespace fs = std::filesystem;

constexpr int kOldestMajor = 12;

// The updates of one release are compatible.
std::string release_of(uint32_t version) {
  if (version < kCuptiOfCuda130) return fmt::format("API version {}", version);
  return fmt::format("{}.{}", version / 10000, version / 100 % 100);
}

std::string cupti_file(int major) { return fmt::format("libcupti.so.{}", major); }

// The copies that the program has loaded or will import, for each major version from `newest` down.
// CUPTI serves one tool in a process, and tells a second so only if both use the same copy.
std::vector<fs::path> programs_copies(int newest) {
  std::vector<fs::path> copies;
  for (const auto find_copy : {unlisted_copy, loaded_copy, copy_in_python_packages}) {
    for (int major = newest; major >= kOldestMajor; --major) {
      if (fs::path copy = find_copy(cupti_file(major)); !copy.empty()) copies.push_back(copy);
    }
  }
  return copies;
}

void* open_programs_or_newest_cupti() {
  int driver_version = 0;
  check(driver().cuDriverGetVersion(&driver_version), "ask for the driver's version");
  const int newest = driver_version / 1000;
  for (const fs::path& copy : programs_copies(newest)) {
    if (void* library = dlopen(copy.c_str(), RTLD_NOW)) return library;
  }
  for (const fs::path& folder : cuda_library_folders()) {
    for (int major = newest; major >= kOldestMajor; --major) {
      if (void* library = open_unlisted(folder / cupti_file(major))) return library;
    }
  }
  fail("cannot find {}", cupti_file(newest));
}

// From CUDA 12.6 to 13.0, the structures through which we ask for counters and samples are the
// same.
bool has_our_interface(uint32_t version) {
  const auto is_in_range = [](uint32_t each) {
    return each >= kCuptiOfCuda126 && each < kCuptiOfCuda131;
  };
  return release_of(version) == release_of(CUPTI_API_VERSION) ||
         (is_in_range(version) && is_in_range(CUPTI_API_VERSION));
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

// Listing metrics needs no driver.
int cuda_of_driver() {
  int version = CUDA_VERSION;
  try {
    driver().cuDriverGetVersion(&version);
  } catch (const Error&) {
    // Any will do.
  }
  return version;
}

void* open_matching_cupti() {
  refuse_sanitizers();
  const int newest = cuda_of_driver() / 1000;
  std::string found = "there is no " + cupti_file(newest);
  const auto matches = [&](void* library) {
    if (library == nullptr) return false;
    uint32_t version = 0;
    void* get_version = dlsym(library, "cuptiGetVersion");
    if (get_version != nullptr) reinterpret_cast<decltype(&cuptiGetVersion)>(get_version)(&version);
    if (has_our_interface(version)) return true;
    found = fmt::format("{} is {}", path_of_library(library), release_of(version));
    dlclose(library);
    return false;
  };
  for (const fs::path& copy : programs_copies(newest)) {
    if (void* library = dlopen(copy.c_str(), RTLD_NOW); matches(library)) return library;
  }
  bool is_in_use = false;
  for (int major = newest; major >= kOldestMajor; --major)
    is_in_use |= !loaded_copy(cupti_file(major)).empty();
  // A copy that is in use has its helper libraries, which a second would share.
  for (int major = newest; major >= kOldestMajor && !is_in_use; --major) {
    for (const fs::path& folder : cuda_library_folders()) {
      if (void* library = open_unlisted(folder / cupti_file(major)); matches(library))
        return library;
    }
  }
  fail("counters and samples need CUPTI {}, but {}. {}",
       CUPTI_API_VERSION < kCuptiOfCuda131 ? "12.6 to 13.0" : release_of(CUPTI_API_VERSION), found,
       is_in_use ? "Name such a one in LD_PRELOAD, or use `warpglass explain`, which measures in "
                   "another process"
                 : how_to_get_cupti(cuda_of_driver()));
}

// CUPTI asks the loader for these by name, which fails in NVIDIA's wheels.
void* with_helpers(void* cupti) {
  for (const char* helper : {"libnvperf_target.so", "libnvperf_host.so"})
    dlopen((fs::path(path_of_library(cupti)).parent_path() / helper).c_str(),
           RTLD_NOW | RTLD_DEEPBIND);
  return cupti;
}

}  // namespace

std::string how_to_get_cupti(int driver_version) {
  constexpr int kFirstWithCounters = 12060;
  // NVIDIA's wheels for CUDA 12 have names of their own, so they displace none that PyTorch needs.
  const int minor = driver_version < 13000 ? driver_version % 1000 / 10 : 8;
  return fmt::format(
      "{}Run `pip install 'nvidia-cuda-cupti-cu12==12.{}.*'` beside Warpglass's wheel, or set "
      "CUDA_HOME to a toolkit of that version",
      driver_version < kFirstWithCounters
          ? "Counters need driver 560 or later, but the timeline does not. "
          : "",
      minor);
}

Cupti::Cupti() : Cupti(open_programs_or_newest_cupti()) {}

Cupti::Cupti(void* library)
    : functions_(library, kCuptiFunctions), path_(path_of_library(library)) {}

Cupti& Cupti::for_measuring() {
  // It is never destroyed, since it is used while the program exits.
  static auto* const cupti = new Cupti(with_helpers(open_matching_cupti()));
  return *cupti;
}

uint32_t Cupti::version() const {
  uint32_t version = 0;
  find<decltype(cuptiGetVersion)>("cuptiGetVersion")(&version);
  return version;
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
  Callback callback;
  OnStop on_stop;

  static void CUPTIAPI dispatch(void* self, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                                const void* data) {
    const auto& subscription = *static_cast<const Subscription*>(self);
    if (domain != CUPTI_CB_DOMAIN_STATE) return subscription.callback(domain, id, data);
    try {
      const CUptiResult failure = static_cast<const CUpti_StateData*>(data)->notification.result;
      subscription.on_stop(subscription.cupti.explain(failure, "it"));
    } catch (const std::exception& error) {
      tell_user(error.what());
    }
  }
};

void Cupti::subscribe(Callback callback, OnStop on_stop) {
  // It is never destroyed, since CUPTI may call back until the program's very end.
  auto* const subscription = new Subscription{*this, std::move(callback), std::move(on_stop)};
  constexpr const char* kName = "cuptiSubscribe";
  check(find<decltype(cuptiSubscribe)>(kName)(&subscriber_, Subscription::dispatch, subscription),
        kName);
  // One that is too old to tell of its end refuses this.
  find<decltype(cuptiEnableCallback)>("cuptiEnableCallback")(1, subscriber_, CUPTI_CB_DOMAIN_STATE,
                                                             CUPTI_CBID_STATE_FATAL_ERROR);
}

void Cupti::unsubscribe() {
  if (subscriber_ != nullptr)
    find<decltype(cuptiUnsubscribe)>("cuptiUnsubscribe")(std::exchange(subscriber_, nullptr));
}

void Cupti::end_if_taken() {
  const CUptiResult result = find<decltype(cuptiSubscribe)>("cuptiSubscribe")(
      &subscriber_, [](void*, CUpti_CallbackDomain, CUpti_CallbackId, const void*) {}, nullptr);
  if (result == CUPTI_SUCCESS) return unsubscribe();
  subscriber_ = nullptr;
  if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED)
    find<decltype(cuptiFinalize)>("cuptiFinalize")();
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

std::vector<std::string> Cupti::call_names(CUpti_CallbackDomain domain) const {
  constexpr CUpti_CallbackId kMostCallIds = 2048;
  const auto find_name = find<decltype(cuptiGetCallbackName)>("cuptiGetCallbackName");
  std::vector<std::string> names(1);
  for (CUpti_CallbackId id = 1; id < kMostCallIds; ++id) {
    const char* found = nullptr;
    if (find_name(domain, id, &found) != CUPTI_SUCCESS || found == nullptr) continue;
    const std::string_view name = found;
    names.resize(id);
    names.emplace_back(name.starts_with("cu") ? name.substr(0, name.find('_')) : name);
  }
  return names;
}

}  // namespace warpglass::cuda
