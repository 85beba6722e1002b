#pragma once

#include "collect/core/launch_names.h"
#include "collect/core/launch_selector.h"
#include "collect/core/long_launch_watch.h"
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
// One thread at a time may use it, but for the two functions that say otherwise.
class LaunchMeasurer {
 public:
  using Clock = std::chrono::steady_clock;

  struct Services {
    LaunchSelector& selector;
    ContextMeters& meters;
    LoadedKernels& kernels;
    ReplayGuard& guard;
    LaunchNames& names;
  };
  struct Request {
    CUpti_CallbackId id;
    const CUpti_CallbackData& call;
    const GraphKernels& kernels;  // one, unless it is a graph
    bool is_graph;
    bool is_beside_capture;
    Clock::time_point start;
  };

  explicit LaunchMeasurer(Services services) : with_(services) {}

  void before(const Request& request);
  void after(CUpti_CallbackId id, const CUpti_CallbackData& call);
  // Why these cannot be measured now; empty if they can.
  std::string obstacle_to(const GraphKernels& kernels, MeasuredContext& context,
                          bool is_beside_capture);

  // For code that launches kernels, the driver runs one of its own, at the load or some launch.
  void expect_kernel_of_driver();
  // These two are for any thread.
  void warn_of_long_launch() { long_launch_.check(); }
  void let_output_go();

 private:
  // What the trials of a polling kernel have shown.
  enum class Trial : uint8_t {
    kNone,
    kEnded,
    kEndedInPrivate,     // and it could reach only the GPU's own memory
    kEndedUnrestorable,  // so further trials would each lose a launch
  };

  struct Launch {
    MeasuredContext* context = nullptr;
    Clock::time_point start;
    std::vector<std::string> symbols;  // of the kernels that are expected and match the filter
    LaunchAbilities abilities;
    bool is_graph = false;
    bool is_trial = false;
    bool is_selected = true;
    uint32_t passes = 1;
    std::unique_ptr<ReplayGuard::Hold> hold;
    std::string why_once;  // why it must not be repeated, if that was asked
  };

  void prepare(Launch& launch, const Request& request);
  [[nodiscard]] bool is_untried(const Launch& launch) const;
  bool can_try_ahead(const Launch& launch, const Request& request);
  [[nodiscard]] bool needs_trial(const Launch& launch) const;
  void secure_memory(Launch& launch, const Request& request);
  void after_unselected(const Launch& launch, const CUpti_CallbackData& call);
  void after_measured(Launch& launch, CUpti_CallbackId id, const CUpti_CallbackData& call);
  void after_trial(Launch& launch, CUpti_CallbackId id, const CUpti_CallbackData& call);
  void replay(Launch& launch, const LaunchCall& call, KernelRun run);
  void number(MeasuredContext& context, std::vector<KernelRun>& runs);
  void pass_over(const Launch& launch, const std::string& cause);
  void note_trial(const Launch& launch, Trial outcome);
  void hold_back_output(const Launch& launch, uint32_t runs);

  Services with_;
  std::optional<Launch> current_;
  WaitingKernels waiting_;
  std::map<std::string, Trial> trials_;
  std::set<std::string> tried_ahead_;
  std::map<std::string, std::string> unrestorable_;  // as a trial showed, with the cause
  std::set<CUstream> streams_;                       // the first few that got a launch
  std::atomic<int> launches_to_watch_for_driver_ = 0;
  LongLaunchWatch long_launch_;
  std::mutex output_mutex_;
  std::optional<ReplayedOutput> output_;
};

}  // namespace warpglass::collect
