#pragma once

#include <cupti_callbacks.h>

#include <atomic>

#include "collect/limiter/module_images.h"
#include "collect/memory/allocation_log.h"

namespace warpglass::collect::limiter {

// What the experiment must know of the program, from its calls. Safe to share between threads.
class ProgramState {
 public:
  void before_call(const CUpti_CallbackData& call) { allocations_.before_call(call); }
  void after_call(const CUpti_CallbackData& call);
  void on_resource(CUpti_CallbackId id, const CUpti_ResourceData& resource);

  // Loads the kernel if need be, and gives its cubin. Throws Error if that is not known.
  std::shared_ptr<const Bytes> cubin_of(CUfunction function, const std::string& symbol);
  std::vector<Region> regions() { return allocations_.regions(); }
  std::set<CUcontext> contexts();

  [[nodiscard]] bool is_capturing() const { return captures_ > 0; }
  [[nodiscard]] bool has_captured() const { return has_captured_; }

 private:
  ModuleImages images_;
  AllocationLog allocations_;
  std::mutex mutex_;
  std::set<CUcontext> contexts_;
  std::atomic<int> captures_ = 0;
  std::atomic<bool> has_captured_ = false;
};

}  // namespace warpglass::collect::limiter
