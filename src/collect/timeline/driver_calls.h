#pragma once

#include <mutex>

#include "collect/core/core.h"
#include "collect/core/names.h"

namespace warpglass::collect::timeline {

// Records of the driver's calls, made from their callbacks. Python's stacks need those callbacks
// anyway. CUPTI's own records would slow every call to the runtime, and PyTorch makes several for
// each launch. Safe to share between threads.
class DriverCalls {
 public:
  explicit DriverCalls(Core& core);

  void on_call(const DriverCall& call, bool is_recording);
  std::vector<format::timeline::Call> take(Names& names);
  // The correlation of the latest one that was recorded.
  [[nodiscard]] uint32_t latest_launch() const { return latest_launch_; }

 private:
  std::atomic<uint32_t> latest_launch_ = 0;
  std::mutex mutex_;
  std::vector<std::pair<format::timeline::Call, std::string_view>> ended_;  // with their names
};

}  // namespace warpglass::collect::timeline
