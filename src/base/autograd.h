#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

namespace warpglass {

// PyTorch launches the backward pass from such threads, while the thread that asked for it waits.
inline bool is_autograd_thread(std::string_view name) { return name.starts_with("pt_autograd_"); }

// Finds the thread for which autograd works: the one that ran the forward pass, and so has launched
// most of the latest kernels. A thread that prepares data beside it launches few.
class AutogradCaller {
 public:
  // Of a kernel or graph, by any thread but autograd's.
  void note_launch(uint32_t thread) {
    latest_[launches_++ % latest_.size()] = thread;
    if (thread != caller_ && (launches_ == 1 || std::ranges::count(latest_, thread) >
                                                    std::ranges::count(latest_, caller_))) {
      caller_ = thread;
    }
  }

  // 0 before the first launch.
  [[nodiscard]] uint32_t thread() const { return caller_; }

 private:
  std::array<uint32_t, 64> latest_{};
  uint64_t launches_ = 0;
  uint32_t caller_ = 0;
};

}  // namespace warpglass
