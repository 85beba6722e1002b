#pragma once

#include <cupti_callbacks.h>

#include "collect/calls/traced_context.h"

namespace warpglass::collect {

// Follows the program's calls to the driver, and has each part of the collector act on them.
class CallsMode {
 public:
  explicit CallsMode(format::Settings settings);

  Recording& recording() { return recording_; }

  static std::vector<CUpti_CallbackId> watched_calls();
  // Returns true if the call made a new context ready.
  bool on_call(CUpti_CallbackId id, const CUpti_CallbackData& call);
  void on_context_ending(CUcontext context);

  // Saves what the GPUs hold. A later launch starts the copying again.
  void pause();
  void finish();

 private:
  using Contexts = std::vector<std::shared_ptr<TracedContext>>;

  bool before_launch(const CUpti_CallbackData& call, bool names_kernel);
  void around_context_end(CUpti_CallbackId id, const CUpti_CallbackData& call);
  void around_limit(CUpti_CallbackId id, const CUpti_CallbackData& call);
  std::shared_ptr<TracedContext> find_context(CUcontext handle, bool add);
  Contexts all_contexts();

  format::Settings settings_;
  format::KernelFilter filter_;
  Recording recording_;
  CallRewriter rewriter_;
  ModuleLoads modules_;
  WorkerPool pool_;
  std::atomic<int> captures_ = 0;  // streams that are being captured

  std::mutex mutex_;
  Contexts contexts_;
  Contexts ended_contexts_;  // still to be closed
  uint32_t next_context_id_ = 1;
};

}  // namespace warpglass::collect
