#pragma once

#include "collect/core/launch_call.h"
#include "collect/core/loaded_kernels.h"
#include "collect/memory/allocation_log.h"
#include "collect/memory/call_gate.h"
#include "collect/memory/snapshot.h"

namespace warpglass::collect {

// Makes it safe to run a launch again, or says why it is not. on_call() and give_up() are for any
// thread; the rest is for one thread at a time, with the launch's context current.
class ReplayGuard {
 public:
  // While it lives, the program's other threads cannot change GPU memory.
  struct Hold {
    explicit Hold(CallGate& gate) : shut(gate) {}

    CallGate::Shut shut;
    std::optional<Snapshot> snapshot;
  };

  explicit ReplayGuard(LoadedKernels& kernels);

  // For the program's calls that launch nothing.
  void on_call(const CUpti_CallbackData& call);
  // The recording has stopped, perhaps during a hold.
  void give_up() { gate_.open_for_good(); }
  // For each launch, measured or not. It loads the kernel if that is still to do.
  void note_kernel(const LaunchCall& launch, const std::string& symbol);
  void note_abilities(const binary::KernelAbilities& abilities);

  // These throw Unrestorable, or Error if the driver fails. The first waits for the calls of other
  // threads to end. The other two need all contexts to be idle after that.
  std::unique_ptr<Hold> hold();
  void save(Hold& hold, const LaunchCall& launch, const std::string& symbol,
            const binary::KernelAbilities& abilities, MemorySurvey& survey, const void* stack);
  // Whether CUPTI may restore all of the context's memory, as it does to replay a graph's kernels.
  void check_all_memory();

 private:
  const std::vector<CUdeviceptr>& variables_of(CUfunction function, const std::string& symbol);

  LoadedKernels& kernels_;
  AllocationLog allocations_;
  CallGate gate_;
  std::map<CUmodule, std::vector<CUdeviceptr>> variables_;
  uint64_t removals_ = 0;  // of modules, when variables_ was last emptied
  bool heap_is_used_ = false;
};

}  // namespace warpglass::collect
