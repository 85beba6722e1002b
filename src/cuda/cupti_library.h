#pragma once

#include <cupti_callbacks.h>

#include <functional>
#include <string>
#include <vector>

#include "cuda/cupti_functions.h"
#include "cuda/library_functions.h"

namespace warpglass::cuda {

// Values of CUPTI_API_VERSION. From CUDA 13 on the number is XXYYZZ for release XX.YY, update ZZ.
constexpr uint32_t kCuptiOfCuda126 = 24;
constexpr uint32_t kCuptiOfCuda128 = 26;
constexpr uint32_t kCuptiOfCuda130 = 130000;
constexpr uint32_t kCuptiOfCuda131 = 130100;

// A remedy that suits a driver of this CUDA version, such as 12080. It has no full stop.
std::string how_to_get_cupti(int driver_version);

// CUPTI, opened at run time. Its callback interface is the same in all its versions since CUDA 12.
class Cupti {
 public:
  // Takes the copy that the program has or will import, and otherwise the newest that the driver
  // supports. Throws Error if there is none.
  Cupti();
  // The one for counters and samples. Their interfaces change between releases, so it is the
  // program's copy only if that has those that Warpglass was built with. Needs no driver. Throws
  // Error if there is none.
  static Cupti& for_measuring();

  [[nodiscard]] const std::string& path() const { return path_; }

  // As CUPTI_API_VERSION.
  [[nodiscard]] uint32_t version() const;

  // Throws Error if CUPTI refuses, as it does when another tool uses it. After some errors of its
  // own it ends itself, and calls back no more: `on_stop` is then given the cause.
  using OnStop = std::function<void(const std::string& cause)>;
  using Callback = std::function<void(CUpti_CallbackDomain, CUpti_CallbackId, const void* data)>;
  void subscribe(Callback callback, OnStop on_stop);
  void unsubscribe();
  // Makes it forget another tool that uses this copy. It starts anew at its next use.
  void end_if_taken();
  // A driver call that is newer than this CUPTI is passed over.
  void enable(CUpti_CallbackDomain domain, CUpti_CallbackId id);
  void enable_every_driver_call();
  // By callback id, without suffixes such as _v2 and _ptsz; empty where there is no such call.
  [[nodiscard]] std::vector<std::string> call_names(CUpti_CallbackDomain domain) const;

  // Throws Error if this CUPTI lacks it.
  template <typename Function>
  Function* find(CuptiFunction function) const {
    return reinterpret_cast<Function*>(find_symbol(function.name));
  }
  // Null if it lacks it.
  template <typename Function>
  Function* find_if_there(CuptiFunction function) const {
    return functions_.find<Function>(function.name);
  }
  // Throws Error with the cause and, where one is known, the remedy.
  void check(CUptiResult result, const char* function) const;

 private:
  struct Subscription;

  explicit Cupti(void* library);
  [[nodiscard]] std::string explain(CUptiResult failure, const char* function) const;
  [[nodiscard]] void* find_symbol(const char* name) const;

  LibraryFunctions functions_;
  std::string path_;
  CUpti_SubscriberHandle subscriber_ = nullptr;
};

template <typename Parameters>
Parameters call_cupti(CuptiFunction function, Parameters parameters) {
  const Cupti& cupti = Cupti::for_measuring();
  cupti.check(cupti.find<CUptiResult(Parameters*)>(function)(&parameters), function.name);
  return parameters;
}

// These call a function that takes one structure, and give that structure back. CUPTI spells the
// field for its size in two ways.
#define CUPTI_CALL(function, Type, ...) \
  cuda::call_cupti(#function, Type{.structSize = Type##_STRUCT_SIZE, __VA_ARGS__})
#define CUPTI_SIZED_CALL(function, Type, ...) \
  cuda::call_cupti(#function, Type{.size = Type##Size, __VA_ARGS__})
// For the others; it gives their result.
#define CUPTI_FUNCTION(function) cuda::Cupti::for_measuring().find<decltype(function)>(#function)

}  // namespace warpglass::cuda
