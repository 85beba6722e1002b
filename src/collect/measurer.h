#pragma once

#include <atomic>
#include <mutex>
#include <optional>

#include "collect/graph_kernels.h"
#include "collect/launch_selector.h"
#include "collect/measured_calls.h"
#include "collect/meter_rack.h"
#include "collect/replayed_output.h"

namespace warpglass::collect {

// Follows the program's calls to the driver, and puts a meter around each selected launch. Launches
// go one at a time: a thread holds the lock from the start of its call to the end.
class Measurer {
 public:
  explicit Measurer(Settings settings);

  // Has CUPTI report to `callback`, which must pass each call on.
  void watch(CUpti_CallbackFunc callback);
  // Returns true if the call was the first to measure in its context.
  bool on_call(CUpti_CallbackId id, const CUpti_CallbackData& call);
  void on_resource(CUpti_CallbackId id, const CUpti_ResourceData& resource);

  // Saves what was measured, while CUPTI is still whole.
  void release();
  void finish();

 private:
  // The launch that is being measured.
  struct Flight {
    MeasuredContext* context;
    std::vector<std::string> symbols;  // of the kernels that are expected and match the filter
  };

  void before_launch(CUpti_CallbackId id, const CUpti_CallbackData& call, bool is_graph);
  void after_launch(CUpti_CallbackId id, const CUpti_CallbackData& call);
  void pass_over(const Flight& flight, const std::string& cause);
  // Why they cannot be measured now; empty if they can.
  std::string obstacle_to(const GraphKernels& kernels, MeasuredContext& context);
  void before_graph_is_made(CUcontext context, CUgraph graph);
  void after_other_call(CallKind kind, const CUpti_CallbackData& call);
  void on_module(const CUpti_ModuleResourceData& module);
  void hold_back_replayed_output();
  void let_output_go();
  void on_stop(const std::string& cause);
  void keep_watch();

  Settings settings_;
  Recording recording_;
  LoadedCubins cubins_;

  std::recursive_timed_mutex mutex_;
  LaunchSelector selector_;
  MeterRack rack_;
  std::map<CUgraphExec, GraphKernels> graphs_;
  int captures_ = 0;  // streams that are being captured
  std::optional<Flight> flight_;
  bool warned_of_streams_ = false;
  bool finished_ = false;

  std::mutex output_mutex_;
  std::optional<ReplayedOutput> output_;

  // For code that launches kernels, the driver runs one of its own, at the load or some launch.
  std::atomic<int> launches_to_watch_for_driver_ = 0;
  std::atomic<bool> kernels_may_print_ = false;
  std::atomic<std::chrono::steady_clock::time_point> flight_start_;  // zero if there is none
};

}  // namespace warpglass::collect
