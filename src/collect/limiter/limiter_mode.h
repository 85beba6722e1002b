#pragma once

#include "collect/core/launch_selector.h"
#include "collect/limiter/experiment.h"
#include "collect/limiter/program_state.h"
#include "collect/memory/call_gate.h"

namespace warpglass::collect::limiter {

// Follows the program's calls, and runs the experiment just before the first selected launch of
// each kernel and shape. With a launch count, it does so before every selected launch.
class LimiterMode {
 public:
  static constexpr size_t kMostShapes = 32;  // of one kernel

  explicit LimiterMode(format::Settings settings);

  Recording& recording() { return recording_; }

  void on_call(CUpti_CallbackId id, const CUpti_CallbackData& call);
  void on_resource(CUpti_CallbackId id, const CUpti_ResourceData& resource) {
    program_.on_resource(id, resource);
  }
  void note_unavailable(const std::string& cause) { write({.declined = cause}); }
  void finish();

 private:
  struct Kernel {
    std::set<std::array<uint32_t, 7>> shapes;
    bool ruled_out = false;  // whatever its shape
  };

  void before_call(CUpti_CallbackId id, const CUpti_CallbackData& call);
  void before_launch(const LaunchCall& launch, const std::string& symbol);
  void experiment(const LaunchCall& launch, Kernel& kernel, format::LimiterRun& run);
  void await_idle_gpus();
  void write(const format::LimiterRun& run);

  format::Settings settings_;
  Recording recording_;
  ProgramState program_;
  CallGate gate_;

  std::mutex launch_mutex_;
  LaunchSelector selector_;
  std::map<std::pair<std::string, CUfunction>, Kernel> kernels_;
  uint64_t launches_ = 0;
  bool noted_graphs_ = false;
  bool finished_ = false;
};

}  // namespace warpglass::collect::limiter
