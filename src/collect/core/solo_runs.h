#pragma once

#include <chrono>

#include "base/error.h"
#include "collect/core/call_gate.h"
#include "collect/core/graphs.h"
#include "collect/core/launch_selector.h"
#include "collect/core/loaded_code.h"

namespace warpglass::collect {

// This launch cannot be measured, but later ones can.
class Unmeasurable : public Error {
 public:
  using Error::Error;
};

// A launch that the program is about to make, of a kernel or a graph.
struct Launch {
  CUcontext context = nullptr;
  bool is_graph = false;
  std::shared_ptr<const LaunchedWork> work;
  std::vector<std::string> symbols;   // of its kernels that match
  binary::KernelAbilities abilities;  // of all its kernels
  std::vector<std::string> polling;   // those that poll, or whose code is not known
  bool has_excluded = false;          // a kernel that --exclude leaves out
  bool may_wait = false;              // for work that the program has yet to give
};

// Lets a launch run with no other work beside it. That holds up the program, and would hang it if
// a kernel waited for work that the program has yet to give. So no wait for work that can do so is
// without a limit. Safe to share between threads.
class SoloRuns {
 public:
  // Those that it must be told of.
  static constexpr std::array kCalls{
      CallKind::kKernelLaunch, CallKind::kGraphLaunch,     CallKind::kGraphMade,
      CallKind::kGraphUpdate,  CallKind::kGraphNodeChange, CallKind::kGraphEnd,
      CallKind::kCaptureStart, CallKind::kCaptureEnd,      CallKind::kStreamWait};
  // The kernels in conditional nodes have no known names, so their loss has this subject.
  static constexpr const char* kHiddenKernels = "conditional graph nodes";

  SoloRuns(LaunchSelector& selector, Graphs& graphs, LoadedCode& code, CallGate& gate, bool is_late,
           bool kernels_end_alone)
      : selector_(selector),
        graphs_(graphs),
        code_(code),
        gate_(gate),
        is_late_(is_late),
        kernels_end_alone_(kernels_end_alone),
        waiting_work_(is_late ? 1 : 0) {}

  // At the start and the end of each call. Both come while the thread is inside the gate.
  void on_call(const DriverCall& call);

  [[nodiscard]] bool is_capturing() const { return captures_ > 0; }
  // Whether the call launches something, and does not only add it to a capture.
  [[nodiscard]] bool runs_work(const DriverCall& call) const;
  // At the start of such a call. The selector is then told of it.
  Launch inspect(const DriverCall& call);
  Launch inspect(CUcontext context, std::shared_ptr<const LaunchedWork> graph);
  // For a launch whose end is not awaited.
  static void let_pass(const DriverCall& call, const Launch& launch) {
    call.note() = launch.may_wait ? 1 : 0;
  }

  // For work that may wait, and that the collector gives to the GPU on the program's behalf.
  void note_waiting_work() { ++waiting_work_; }

  // These throw Unmeasurable, with the cause. The first does so if the launch must not run alone.
  void check(const Launch& launch);
  // Keeps the other threads out of the gate, and waits for those inside.
  std::unique_ptr<CallGate::Shut> hold_other_threads();
  // These three need the context to be current.
  void await_earlier_work(CUcontext context);
  // The kernels of a launch that does not end in time are refused from then on.
  void await_end(const Launch& launch);
  // The limit holds only for a launch that may wait.
  bool ends_within(const Launch& launch, std::chrono::milliseconds limit);

  // Between these, the user is warned once of a launch that takes very long.
  void begin_watch(const Launch& launch);
  void end_watch();
  void warn_of_long_launch();

 private:
  using Clock = std::chrono::steady_clock;

  struct EarlierWork {
    uint64_t known_to_have_ended = 0;  // of waiting_work_
    bool has_outlasted = false;
    std::chrono::milliseconds patience{2000};
  };

  LaunchSelector& selector_;
  Graphs& graphs_;
  LoadedCode& code_;
  CallGate& gate_;
  bool is_late_;  // so work and captures may have begun unseen
  bool kernels_end_alone_;
  // Counts the work that may wait, in any context: an event can pass a wait on to another.
  std::atomic<uint64_t> waiting_work_;
  std::atomic<int> captures_ = 0;  // streams that are being captured

  std::mutex mutex_;
  std::map<CUcontext, EarlierWork> earlier_;
  std::map<std::string, std::string> refused_;  // the causes, by symbol
  std::string watched_;                         // a kernel of the launch that runs alone
  Clock::time_point watched_since_;
  bool has_warned_ = false;
};

}  // namespace warpglass::collect
