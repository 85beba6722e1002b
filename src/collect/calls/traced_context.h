#pragma once

#include <optional>

#include "collect/calls/drainer.h"
#include "collect/images/module_loads.h"
#include "format/settings.h"

namespace warpglass::collect {

constexpr std::chrono::milliseconds kLongestWaitAtEnd{10'000};

// One CUDA context of the program, with its channel. Safe to share between threads.
class TracedContext {
 public:
  struct Services {
    const format::Settings& settings;
    Recording& recording;
    ModuleLoads& modules;
    WorkerPool& pool;
    FoldChooser& folding;
    const StampTable& stamps;
  };

  TracedContext(CUcontext context, uint32_t id, Services services)
      : context_(context), id_(id), services_(services) {}

  // Both set up the channel if that is still to do, and then return true.
  bool set_up();
  // Switches on the probes of the modules that have this kernel, or of all modules for "". Only
  // those, because it makes the driver load them, which waits for the kernels that are running.
  bool prepare_for_launch(std::string_view kernel);

  [[nodiscard]] CUcontext handle() const { return context_; }
  [[nodiscard]] bool is_primary_of(CUdevice device) const { return primary_of_ == device; }
  // Whether the threads' stacks were made larger by instrument::kProbeStackBytes.
  [[nodiscard]] bool has_larger_stack() const { return has_larger_stack_; }

  // For the launches that start from now on. It is on at first.
  void switch_tracing(Tracing tracing);
  [[nodiscard]] Tracing tracing() const { return tracing_; }

  // The program is about to allocate this much. Our buffers shrink if they would make that fail.
  void make_room_for(size_t bytes);
  void keep_smallest_buffers();

  // Before the context ends: lets queued kernels finish, but not for long, as some never do.
  void await_kernels(std::chrono::milliseconds patience);
  // Saves what the GPU holds, before the context may end.
  void pause();
  void resume();
  // Does not call the driver.
  void close();

 private:
  void open_channel();
  void shrink_to(uint32_t tiers, std::chrono::milliseconds patience);
  void connect(ProbedModule& module);

  CUcontext context_;
  uint32_t id_;
  Services services_;
  std::atomic<CUdevice> primary_of_ = -1;
  std::atomic<Tracing> tracing_ = Tracing::kOn;
  std::atomic<bool> has_larger_stack_ = false;

  std::mutex mutex_;
  bool set_up_ = false;
  bool may_have_work_ = false;
  std::string device_name_;
  uint64_t known_serial_ = 0;
  std::vector<std::weak_ptr<ProbedModule>> unconnected_;
  std::optional<Channel> channel_;
  std::optional<Drainer> drainer_;
};

}  // namespace warpglass::collect
