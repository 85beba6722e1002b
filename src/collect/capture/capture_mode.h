#pragma once

#include "collect/capture/capturer.h"
#include "collect/capture/stepper.h"
#include "collect/capture/stepwise_graph.h"
#include "collect/timeline/timeline_mode.h"

namespace warpglass::collect {

// For `capture`, `explain` and --limiter. It offers each selected launch to a picker, and captures
// those that the picker wants. Unless it is for the limiter, it records a timeline too, which gives
// the launches their times.
class CaptureMode : public Mode, private timeline::RecordEditor {
 public:
  explicit CaptureMode(Core& core);
  static void note_unavailable(format::Task task, Recording& recording, const std::string& cause);

  void start() override;
  void on_call(const DriverCall& call) override;
  void on_module_loaded(CUcontext context, uint32_t id, ByteView cubin) override;
  void on_context_made(CUcontext context) override;
  void on_context_ending(CUcontext context) override;
  void on_graph_event(CUpti_CallbackId event, const void* descriptor) override;
  void on_stream_named(CUstream stream, const std::string& name) override;
  void tick() override;
  void save_at_exit() override;
  bool finish(Ending ending) override;

 private:
  struct KnownKernel {
    CUfunction function = nullptr;  // never a CUkernel
    std::shared_ptr<const Launch> facts;
    bool is_new = false;
  };
  // What the thread that has shut the gate keeps from the start of its call to the end.
  struct Underway {
    std::unique_ptr<CallGate::Shut> shut;
    std::map<size_t, PickedLaunch> launches;  // of a graph, by their steps
    std::unique_ptr<StepwiseGraph> graph;
  };

  void note_kernel(std::string_view symbol, const format::timeline::Kernel& kernel) override;
  void edit(format::timeline::Batch& batch) override { own_work_.edit(batch); }
  uint64_t time_of_latest(const std::string& symbol, uint64_t since_ns);

  KnownKernel know(CUcontext context, CUfunction function, std::string_view symbol);
  std::optional<PickedLaunch> pick(const KnownKernel& kernel, Offer offer);
  void before_kernel(const DriverCall& call);
  void before_graph(const DriverCall& call);
  void check_graph(const GraphSteps& graph, const Launch& whole);
  void after_launch(const DriverCall& call);
  void follow_graph(const DriverCall& call);

  Core& core_;
  ProgramState program_{core_.code};
  OwnWork own_work_;
  std::unique_ptr<LaunchPicker> picker_;
  Stepper* call_stepper_ = nullptr;  // the picker, if it pauses before calls too
  Capturer capturer_;
  std::optional<timeline::TimelineMode> timeline_;
  static inline std::atomic<uint64_t> launches_ = 0;  // that match, in all recordings
  std::atomic<int> contexts_ = 0;
  std::atomic<bool> is_finished_ = false;
  std::unique_ptr<Underway> underway_;

  std::mutex mutex_;  // for the rest; no call is made under it
  std::map<std::pair<CUcontext, CUfunction>, KnownKernel> kernels_;
  uint64_t removals_ = 0;  // of modules, when kernels_ was last emptied
  std::map<CUgraphExec, std::shared_ptr<GraphSteps>> graphs_;
  std::map<std::string, format::timeline::Work, std::less<>> latest_runs_;
};

}  // namespace warpglass::collect
