#pragma once

#include "collect/counters/launch_measurer.h"

namespace warpglass::collect {

// For counters, samples and counts of instructions. Launches go one at a time: a thread holds the
// lock from the start of its call to the end.
class CountersMode : public Mode {
 public:
  explicit CountersMode(Core& core);
  static cuda::Cupti open_cupti();
  static void note_unavailable(format::Task task, Recording& recording, const std::string& cause) {
    note_unmeasurable(task, recording, "every GPU", cause);
  }

  void on_call(const DriverCall& call) override;
  void on_module_loaded(CUcontext context, uint32_t id, ByteView cubin) override;
  void on_context_made(CUcontext context) override;
  void on_context_ending(CUcontext context) override;
  // The lock may never be released.
  void on_cupti_stopped() override { launches_.let_output_go(); }
  void tick() override;
  void save_at_exit() override;
  bool finish(Ending ending) override;

 private:
  using Clock = std::chrono::steady_clock;

  void around_stream_wait(const DriverCall& call);
  void await_other_threads_waits() const;
  void before_locked_call(const DriverCall& call, Clock::time_point start);
  void after_locked_call(const DriverCall& call);
  void before_graph_is_made(const DriverCall& call);
  [[nodiscard]] bool has_ended() const { return finished_ || core_.recording.is_full(); }

  Core& core_;
  SampledCubins cubins_{core_.code, core_.recording};
  LaunchNames names_{core_.cupti, core_.graphs};
  ReplayGuard guard_{core_};
  std::atomic<int> waits_being_added_ = 0;  // calls in progress that make a stream wait

  std::recursive_timed_mutex mutex_;
  ContextMeters meters_{core_.settings, core_.recording, cubins_};
  LaunchMeasurer launches_{core_, meters_, guard_, names_};
  bool finished_ = false;
};

}  // namespace warpglass::collect
