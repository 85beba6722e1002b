#pragma once

#include <cupti_callbacks.h>

#include <string>

namespace warpglass::collect {

// CUPTI's callback interface, which is the same in all its versions since CUDA 12.
class Cupti {
 public:
  // Finds the newest CUPTI that the driver supports. Throws Error if there is none.
  Cupti();

  [[nodiscard]] const std::string& path() const { return path_; }

  // Throws Error if CUPTI refuses, as it does when another tool uses it.
  void subscribe(CUpti_CallbackFunc callback);
  void enable(CUpti_CallbackDomain domain, CUpti_CallbackId id);

 private:
  template <typename Function>
  Function* find(const char* name) const;
  void check(CUptiResult result) const;

  void* library_ = nullptr;
  std::string path_;
  CUpti_SubscriberHandle subscriber_ = nullptr;
};

}  // namespace warpglass::collect
