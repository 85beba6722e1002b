#pragma once

#include <atomic>
#include <mutex>
#include <optional>

#include "collect/core/measured_calls.h"
#include "collect/counters/launch_measurer.h"

namespace warpglass::collect {

// Follows the program's calls to the driver for counters and samples. Launches go one at a time: a
// thread holds the lock from the start of its call to the end.
class CountersMode {
 public:
  explicit CountersMode(format::Settings settings);

  // Has CUPTI report to `callback`, which must pass each call on.
  void watch(CUpti_CallbackFunc callback);
  // Returns true if the call was the first to measure in its context.
  bool on_call(CUpti_CallbackId id, const CUpti_CallbackData& call);
  void on_resource(CUpti_CallbackId id, const CUpti_ResourceData& resource);

  // Saves what was measured, while CUPTI is still whole.
  void release();
  void finish();

 private:
  using Clock = std::chrono::steady_clock;

  void on_unmeasured_call(const CUpti_CallbackData& call);
  void before_stream_waits(CUcontext context);
  void await_other_threads_waits() const;
  void before_launch(CUpti_CallbackId id, const CUpti_CallbackData& call, bool is_graph,
                     Clock::time_point start);
  void before_graph_is_made(CUcontext context, CUgraph graph);
  void after_other_call(CallKind kind, const CUpti_CallbackData& call);
  void on_module(const CUpti_ModuleResourceData& module);
  void on_stop(const std::string& cause);
  void keep_watch();
  [[nodiscard]] bool has_ended() const { return finished_ || recording_.is_full(); }

  format::Settings settings_;
  Recording recording_;
  LoadedCubins cubins_;
  LoadedKernels kernels_;
  ReplayGuard guard_{kernels_};
  std::optional<LaunchNames> names_;  // these two once there is a CUPTI
  std::optional<LaunchMeasurer> launches_;
  std::atomic<int> waits_being_added_ = 0;  // calls in progress that make a stream wait

  std::recursive_timed_mutex mutex_;
  LaunchSelector selector_;
  ContextMeters meters_;
  std::map<CUgraphExec, GraphKernels> graphs_;
  int captures_ = 0;  // streams that are being captured
  bool finished_ = false;
};

}  // namespace warpglass::collect
