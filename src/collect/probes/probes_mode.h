#pragma once

#include <shared_mutex>

#include "collect/core/graph_kernels.h"
#include "collect/core/long_launch_watch.h"
#include "collect/core/measured_calls.h"
#include "collect/core/waiting_kernels.h"
#include "collect/probes/launch_chooser.h"
#include "collect/probes/probed_kernels.h"
#include "cuda/cupti_library.h"
#include "format/probes/attachment_file.h"

namespace warpglass::collect {

// Follows the program's calls to the driver for --probe. A chosen launch runs alone: its gates are
// opened before it, and closed once it has ended. Other launches are not held up.
class ProbesMode {
 public:
  explicit ProbesMode(format::Settings settings);

  Recording& recording() { return recording_; }

  static std::vector<CUpti_CallbackId> watched_calls(const cuda::Cupti& cupti);
  void on_call(CUpti_CallbackId id, const CUpti_CallbackData& call);
  void on_context_ending(CUcontext context);

  // For a thread of its own, which never calls the driver: takes commands, and saves the results.
  void keep_watch();
  void finish();

 private:
  using Clock = std::chrono::steady_clock;

  struct Context {
    std::optional<ProbeBuffer> buffer;
    EarlierWork earlier_work;  // only for a thread that holds the gates alone
    std::atomic<bool> got_work_that_may_wait = false;
  };

  // A chosen launch, between the beginning and the end of its call.
  struct ProbedLaunch {
    std::vector<std::string> symbols;  // of its kernels that match
    std::vector<std::string> probed;   // one for each run
    std::vector<ProbedRun> runs;
    LaunchAbilities abilities;
    LaunchSize size;
    uint64_t number = 0;
    Context* context = nullptr;
    CUstream stream = nullptr;
  };

  // Gives whether the launch is to be probed.
  bool choose(ProbedLaunch& launch, CUpti_CallbackId id, const CUpti_CallbackData& call,
              bool is_graph);
  void before_launch(CUpti_CallbackId id, const CUpti_CallbackData& call, bool is_graph);
  void find_runs(ProbedLaunch& launch, CUfunction handle, CUcontext context);
  void attach(ProbedLaunch& launch, CUcontext context);
  void after_launch(const CUpti_CallbackData& call);
  void after_other_call(CallKind kind, const CUpti_CallbackData& call);
  void note_lost(const ProbedLaunch& launch, const std::string& cause);
  void save();

  format::Settings settings_;
  Recording recording_;
  format::AttachmentFile commands_;
  ProbeRewriter rewriter_;
  ModuleLoads modules_;

  // Held through each call that launches or begins a capture; by a chosen launch, alone.
  std::shared_timed_mutex gates_;
  std::optional<ProbedLaunch> probed_launch_;
  LongLaunchWatch long_launch_;
  std::atomic<int> captures_ = 0;
  std::atomic<bool> has_new_wait_ = false;  // of a stream, for something other than the GPU's work

  std::mutex mutex_;  // for the rest; never held while a kernel is awaited
  LaunchChooser chooser_;
  ProbedKernels kernels_;
  WaitingKernels waiting_;
  std::map<CUcontext, Context> contexts_;
  std::map<CUgraphExec, GraphKernels> graphs_;
  bool finished_ = false;
};

}  // namespace warpglass::collect
