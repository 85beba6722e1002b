#pragma once

#include "collect/core/mode.h"
#include "collect/probes/kernel_results.h"
#include "collect/probes/settling.h"

namespace warpglass::collect {

// Decides which launches run with probes: by the filters, by the wishes to attach and detach, and
// by --auto-detach. It counts the others. One thread at a time may use it.
class LaunchChooser {
 public:
  explicit LaunchChooser(Core& core) : core_(core) {}

  // Before the selector is told of a launch.
  void follow_attachment();
  // Counts a launch of matching kernels: several, if it is a graph's. All of them run with probes,
  // or none.
  bool choose(const std::vector<std::string>& symbols, LaunchSize size);
  [[nodiscard]] uint64_t latest_launch() const { return launches_; }

  // Each chosen launch of a kernel ends in one of these.
  void note_probed(const std::string& symbol, LaunchSize size, KernelResults& results,
                   const std::vector<uint64_t>& totals);
  void note_lost(const std::string& symbol, const std::string& cause) { ++lost_[{symbol, cause}]; }
  // Hands the counts of detached launches to the kernels' results, and writes the losses.
  void save();

 private:
  struct Kernel {
    KernelResults* results = nullptr;  // of its latest probed launch
    uint64_t detached = 0;
    std::map<LaunchSize, Settling> settling;
  };

  Core& core_;
  uint64_t launches_ = 0;
  std::unordered_map<std::string, Kernel> kernels_;
  std::map<std::pair<std::string, std::string>, uint64_t> lost_;  // by symbol and cause
};

}  // namespace warpglass::collect
