#pragma once

#include <unordered_map>

#include "collect/core/recording.h"
#include "format/settings.h"

namespace warpglass::collect {

// Decides on the host which of a process's launches are measured. One thread at a time may use it.
class LaunchSelector {
 public:
  LaunchSelector(const format::Selection& selection, Recording& recording);

  // By name. It also notes the kernel in the recording.
  bool matches(const std::string& symbol);
  bool excludes(const std::string& symbol);
  // For each call that launches, whether its kernels match or not.
  void note_launch_call() const;

  // For cudaProfilerStart and cudaProfilerStop.
  void set_started(bool started) { started_ = started; }

  // How many of this thread's next `launches` matching ones will be selected.
  [[nodiscard]] size_t peek(size_t launches) const;
  [[nodiscard]] bool may_select_more() const;
  // Counts one matching launch, and gives whether it is selected.
  bool take();

 private:
  [[nodiscard]] bool is_open() const;

  format::Selection selection_;
  Recording& recording_;
  format::KernelFilter filter_;
  std::unordered_map<std::string, bool> matches_;
  std::unordered_map<std::string, bool> excluded_;
  bool started_ = false;
  uint64_t taken_ = 0;
};

}  // namespace warpglass::collect
