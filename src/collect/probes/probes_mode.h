#pragma once

#include <atomic>

#include "collect/probes/launch_chooser.h"
#include "collect/probes/probed_kernels.h"
#include "format/probes/attachment_file.h"

namespace warpglass::collect {

// For --probe. A chosen launch runs alone: its probes are switched on before it, and off once it
// has ended. Other launches are not held up.
class ProbesMode : public Mode {
 public:
  explicit ProbesMode(Core& core);
  static void note_unavailable(format::Task task, Recording& recording, const std::string& cause);

  void on_call(const DriverCall& call) override;
  void on_module_loaded(CUcontext context, uint32_t id, ByteView cubin) override;
  void on_context_ending(CUcontext context) override;
  void tick() override;
  bool finish(Ending ending) override;

 private:
  using Clock = std::chrono::steady_clock;

  // A chosen launch, between the beginning and the end of its call.
  struct ProbedLaunch : Launch {
    LaunchSize size;
    CUstream stream = nullptr;
    uint64_t number = 0;
    std::vector<std::string> probed;  // one for each run
    std::vector<ProbedRun> runs;
    ProbeBuffer* buffer = nullptr;
    std::unique_ptr<CallGate::Shut> shut;
  };

  void before_launch(const DriverCall& call);
  // Each of these three gives whether the launch is still to be probed.
  bool choose(ProbedLaunch& launch, const DriverCall& call);
  bool find_runs(ProbedLaunch& launch, CUfunction handle);
  bool attach(ProbedLaunch& launch, const DriverCall& call);
  void after_launch(const DriverCall& call);
  void note_lost(const std::vector<std::string>& symbols, const std::string& cause);
  void save();

  Core& core_;
  format::AttachmentFile commands_{core_.settings.profile};
  ProbeRewriter rewriter_{core_};
  ModuleLoads modules_{rewriter_, core_.recording};
  std::optional<ProbedLaunch> probed_launch_;  // of the thread that has shut the gate
  std::atomic<bool> awaits_results_ = false;   // of that launch
  Clock::time_point saved_ = Clock::now();

  std::mutex mutex_;  // for the rest; never held while a kernel is awaited
  LaunchChooser chooser_{core_};
  ProbedKernels kernels_{rewriter_, modules_, core_.recording};
  std::map<CUcontext, ProbeBuffer> buffers_;
  bool finished_ = false;
};

}  // namespace warpglass::collect
