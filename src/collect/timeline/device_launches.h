#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <vector>

#include "binary/flow/kernel_abilities.h"
#include "format/records.h"

namespace warpglass::collect::timeline {

// CUPTI has no record of the kernels that a kernel launches, nor of the nodes of a graph that it
// launches. This counts the launches of the kernels that can do so. Safe to share.
class DeviceLaunches {
 public:
  explicit DeviceLaunches(bool graphs_are_recorded) : graphs_are_recorded_(graphs_are_recorded) {}

  void add_module(ByteView cubin);
  void note_kernel(std::string_view symbol);
  // For the launches since the last call.
  std::vector<format::Loss> take_losses();

 private:
  struct Launcher {
    binary::KernelAbilities abilities;
    uint64_t launches = 0;
  };

  bool graphs_are_recorded_;
  std::atomic<bool> has_any_ = false;
  std::mutex mutex_;
  std::map<std::string, Launcher, std::less<>> launchers_;
};

}  // namespace warpglass::collect::timeline
