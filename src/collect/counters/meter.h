#pragma once

#include <map>

#include "collect/core/kernel_run.h"
#include "collect/core/solo_runs.h"
#include "collect/counters/slowdown_watch.h"
#include "cuda/driver.h"
#include "format/settings.h"

namespace warpglass::collect {

// Counts the launches that could not be measured, so that many cost one chunk.
class MissedLaunches {
 public:
  MissedLaunches(Recording& recording, format::Loss::Kind kind)
      : recording_(recording), kind_(kind) {}

  void add(const std::string& symbol, const std::string& cause) { ++counts_[{symbol, cause}]; }
  // Of those that are selected.
  void add(const std::vector<KernelRun>& runs, const std::string& cause) {
    for (const KernelRun& run : runs) {
      if (run.number != 0) add(run.symbol, cause);
    }
  }
  void write() {
    for (const auto& [key, count] : counts_) {
      recording_.write(format::Loss{kind_, key.first, key.second, count});
    }
    counts_.clear();
  }

 private:
  Recording& recording_;
  format::Loss::Kind kind_;
  std::map<std::pair<std::string, std::string>, uint64_t> counts_;
};

// One way of measuring the kernels of one context, which is current in each call. Calls come one at
// a time. Any Error but Unmeasurable means that it cannot measure at all.
class Meter {
 public:
  struct Target {
    CUcontext context;
    uint32_t id;
    cuda::Gpu gpu;
    const format::Settings& settings;
    Recording& recording;
    MissedLaunches& missed;
    SlowdownWatch& slowdown;
  };
  struct Call {
    size_t kernels = 1;  // at most
    bool is_graph = false;
    bool is_described = false;  // by its parameters, so that it needs no kernel log
    // Whether it may run passes() times. A launch then comes that often, each time between before()
    // and after(); a graph comes once, and CUPTI repeats its kernels.
    bool may_repeat = false;
  };

  Meter() = default;
  Meter(const Meter&) = delete;
  Meter& operator=(const Meter&) = delete;
  virtual ~Meter() = default;

  // The GPU is idle, and the program is about to launch.
  virtual void before(Call call) = 0;
  // These kernels ran, in this order, and have ended.
  virtual void after(std::vector<KernelRun> runs) = 0;
  // Called now and then between launches, to save what has waited long.
  virtual void tick() = 0;
  // Kernels are to run undisturbed until the next before().
  virtual void pause() = 0;
  // Writes all that was measured, and gives up the hardware if it can take it again.
  virtual void release() = 0;
  // The context or the process ends.
  virtual void close() { release(); }
  // Whether the hardware counts from one launch to the next. The kernel log's timestamps would then
  // add a microsecond to each, and what the set-up leaves in L2 would show in the first.
  virtual bool stays_running() { return false; }
  // How often each kernel must run for all that was asked.
  virtual uint32_t passes() { return 1; }
};

}  // namespace warpglass::collect
