#pragma once

#include "collect/calls/call_rewriter.h"
#include "collect/calls/traced_context.h"

namespace warpglass::collect {

// For --calls. The program's code gets probes as it is loaded, and its launches run as they would.
// The GPU decides for each launch, as it starts, whether it is traced.
class CallsMode : public Mode {
 public:
  explicit CallsMode(Core& core);
  static void note_unavailable(format::Task task, Recording& recording, const std::string& cause);

  void on_call(const DriverCall& call) override;
  void on_module_loaded(CUcontext context, uint32_t id, ByteView cubin) override;
  void on_context_ending(CUcontext context) override;
  void save_at_exit() override;
  bool finish(Ending ending) override;

 private:
  using Contexts = std::vector<std::shared_ptr<TracedContext>>;

  void before_launch(const DriverCall& call);
  void follow_host(const DriverCall& call, TracedContext& context);
  void around_context_end(const DriverCall& call);
  void around_limit(const DriverCall& call);
  void drain(std::chrono::milliseconds patience);
  std::shared_ptr<TracedContext> find_context(CUcontext handle, bool add);
  Contexts all_contexts();

  Core& core_;
  FoldChooser folding_{core_.recording, core_.settings.light};
  StampTable stamps_;
  CallRewriter rewriter_{core_, folding_, stamps_};
  ModuleLoads modules_{rewriter_, core_.recording};
  WorkerPool pool_;
  std::atomic<bool> has_switched_early_ = false;

  std::mutex mutex_;
  Contexts contexts_;
  Contexts ended_contexts_;  // still to be closed
  uint32_t next_context_id_ = 1;
};

}  // namespace warpglass::collect
