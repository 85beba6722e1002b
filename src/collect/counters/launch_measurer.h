#pragma once

#include "collect/core/launch_names.h"
#include "collect/counters/context_meters.h"
#include "collect/counters/replay_guard.h"
#include "collect/counters/replayed_output.h"

namespace warpglass::collect {

// Takes one launch after another from the start of its call to the end, in one of three ways:
//   - It is passed over: not selected, or lost with a cause.
//   - It is measured as it runs.
//   - It runs unmeasured, as a trial, and is then replayed under the meter on restored memory. That
//     is for counters that take several passes, and for kernels that poll: the call of a measured
//     launch does not return until the kernel has ended, so one that waited would hang the program.
// One thread at a time may use it, but for the function that says otherwise.
class LaunchMeasurer {
 public:
  using Clock = std::chrono::steady_clock;

  LaunchMeasurer(Core& core, ContextMeters& meters, ReplayGuard& guard, LaunchNames& names)
      : core_(core), meters_(meters), guard_(guard), names_(names) {}

  void before(const DriverCall& call, Clock::time_point start);
  void after(const DriverCall& call);
  // Waits until its context is idle. Throws Unmeasurable if it cannot be measured now.
  void make_way_for(const Launch& launch);

  // For code that launches kernels, the driver runs one of its own, at the load or some launch.
  void expect_kernel_of_driver();
  // For any thread.
  void let_output_go();

 private:
  struct MeasuredLaunch : Launch {
    MeasuredContext* measured = nullptr;
    Clock::time_point start;
    uint32_t passes = 1;
    std::unique_ptr<ReplayGuard::Hold> hold;
    std::string why_once;  // why it must not be repeated, if that was asked

    [[nodiscard]] bool is_trial() const { return hold && hold->snapshot; }
    [[nodiscard]] Meter::Call for_meter(bool is_described) const;
  };

  void prepare(MeasuredLaunch& launch, const DriverCall& call);
  void secure_memory(MeasuredLaunch& launch, const DriverCall& call);
  void after_measured(MeasuredLaunch& launch, const DriverCall& call);
  void after_trial(MeasuredLaunch& launch, const DriverCall& call);
  void replay(MeasuredLaunch& launch, const DriverCall& call, std::vector<KernelRun> runs);
  void hand_to_meter(MeasuredLaunch& launch, std::vector<KernelRun> runs);
  void number(MeasuredContext& context, std::vector<KernelRun>& runs);
  void pass_over(const MeasuredLaunch& launch, const std::string& cause);
  void hold_back_output(const MeasuredLaunch& launch, uint32_t runs);

  Core& core_;
  ContextMeters& meters_;
  ReplayGuard& guard_;
  LaunchNames& names_;
  std::optional<MeasuredLaunch> current_;
  // What trials have shown of kernels: why one cannot be restored, or "" if it can.
  std::map<std::string, std::string> tried_;
  std::atomic<int> launches_to_watch_for_driver_ = 0;
  std::mutex output_mutex_;
  std::optional<ReplayedOutput> output_;
};

}  // namespace warpglass::collect
