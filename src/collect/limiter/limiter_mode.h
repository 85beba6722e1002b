#pragma once

#include <set>

#include "collect/core/mode.h"
#include "collect/limiter/experiment.h"
#include "collect/limiter/kernel_cubins.h"
#include "collect/memory/allocation_log.h"

namespace warpglass::collect::limiter {

// For --limiter. It runs the experiment just before the first selected launch of
// each kernel and shape. With a launch count, it does so before every selected launch.
class LimiterMode : public Mode {
 public:
  static constexpr size_t kMostShapes = 32;  // of one kernel

  explicit LimiterMode(Core& core) : core_(core) { core.cupti.enable_every_driver_call(); }
  static void note_unavailable(format::Task task, Recording& recording, const std::string& cause);

  void on_call(const DriverCall& call) override;
  void on_module_loaded(CUcontext context, uint32_t id, ByteView cubin) override {
    cubins_.add(context, id, cubin);
  }
  void on_context_made(CUcontext context) override;
  void on_context_ending(CUcontext context) override;
  bool finish(Ending ending) override;

 private:
  struct Kernel {
    std::set<std::array<uint32_t, 7>> shapes;
    bool ruled_out = false;  // whatever its shape
  };

  void before_launch(const DriverCall& call);
  void time_if_new(const Launch& launch, const LaunchCall& call);
  void experiment(const Launch& launch, const LaunchCall& call, Kernel& kernel,
                  format::LimiterRun& run);

  Core& core_;
  KernelCubins cubins_{core_.code};
  AllocationLog allocations_;
  std::mutex contexts_mutex_;
  std::set<CUcontext> contexts_;

  std::mutex launch_mutex_;
  std::map<std::pair<std::string, CUfunction>, Kernel> kernels_;
  uint64_t launches_ = 0;
  bool noted_graphs_ = false;
  bool finished_ = false;
};

}  // namespace warpglass::collect::limiter
