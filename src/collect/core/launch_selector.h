#pragma once

#include <bitset>

#include "collect/core/recording.h"
#include "format/settings.h"

namespace warpglass::collect {

// The one meaning of the filters. A launch is a candidate if its kernel's name matches, and the
// call that launches it is made while recording is on and inside the NVTX range. --launch-skip and
// --launch-count choose among the candidates. Safe to share between threads.
class LaunchSelector {
 public:
  LaunchSelector(const format::Settings& settings, Recording& recording);

  // By name. It also notes the kernel in the recording.
  bool matches(std::string_view symbol) { return verdict_on(symbol).matches; }
  bool excludes(std::string_view symbol) { return verdict_on(symbol).is_excluded; }
  [[nodiscard]] const format::KernelFilter& filter() const { return filter_; }

  // For cudaProfilerStart and cudaProfilerStop, and for attaching and detaching probes.
  void switch_on(bool on) { is_switched_on_ = on; }
  // By that switch, and by --delay and --duration, which give these two times.
  [[nodiscard]] bool is_on() const;
  [[nodiscard]] uint64_t opens_ns() const { return opens_ns_; }
  [[nodiscard]] uint64_t closes_ns() const { return closes_ns_; }

  // An autotuner's choice is cached, so no launch that it times is selected. The calls nest, and
  // are about the calling thread.
  static void note_tuning(bool begins);
  [[nodiscard]] static bool is_tuning();
  // Whether the GPU alone cannot tell which launches are selected. It holds from the first tuner
  // on.
  [[nodiscard]] bool depends_on_host() const;

  // For each call that launches, whether its kernels match or not. The answers below are about
  // this thread's latest such call, however long it takes.
  void note_launch_call() const;
  [[nodiscard]] static bool admits_call();
  // How many of its next `launches` matching ones will be selected.
  [[nodiscard]] size_t peek(size_t launches) const;
  // Counts one matching launch, and gives whether it is selected.
  bool take();

  // For a mode that learns of launches later, from records that are made only while it is on.
  void remember_call(uint32_t correlation);
  bool take_recorded(std::string_view symbol, uint32_t correlation);

 private:
  struct Verdict {
    bool matches;
    bool is_excluded;
  };
  static constexpr uint32_t kCallsInPage = 4096;

  Verdict verdict_on(std::string_view symbol);
  [[nodiscard]] size_t selected_among(uint64_t first, size_t launches) const;

  format::Selection selection_;
  bool keeps_all_kernels_;  // of the records, since the names and counts are for captures
  Recording& recording_;
  format::KernelFilter filter_;
  uint64_t opens_ns_ = 0;
  uint64_t closes_ns_ = UINT64_MAX;
  std::atomic<bool> is_switched_on_;
  std::atomic<uint64_t> candidates_ = 0;
  std::mutex mutex_;
  std::map<std::string, Verdict, std::less<>> verdicts_;
  std::map<uint32_t, std::bitset<kCallsInPage>> admitted_calls_;
};

}  // namespace warpglass::collect
