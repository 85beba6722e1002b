#pragma once

#include "collect/core/mode.h"
#include "collect/memory/graph_steps.h"
#include "collect/memory/module_variables.h"
#include "collect/memory/snapshot.h"

namespace warpglass::collect {

// Makes it safe to run a launch again, or says why it is not. on_other_call() is for any thread;
// the rest is for one thread at a time, with the launch's context current.
class ReplayGuard {
 public:
  // While it lives, the program's other threads cannot change GPU memory.
  struct Hold {
    std::unique_ptr<CallGate::Shut> shut;
    std::optional<Snapshot> snapshot;
  };

  explicit ReplayGuard(Core& core);

  // For the program's calls that neither launch nor are about graphs.
  void on_other_call(const DriverCall& call);
  void after_graph_call(const DriverCall& call);
  // For each launch, measured or not. The first loads the kernel if that is still to do.
  void note_kernel(CUfunction function, const std::string& symbol);
  void note_abilities(const binary::KernelAbilities& abilities);

  // These throw Error, with the cause. The first waits for the calls of other threads to end. The
  // other two need all contexts to be idle after that.
  std::unique_ptr<Hold> hold();
  void save(Hold& hold, const DriverCall& call, const Launch& launch, MemorySurvey& survey);
  // Whether CUPTI may restore all of the context's memory, as it does to replay a graph's kernels.
  void check_all_memory();

 private:
  void add_kernel(CUfunction function, const format::capture::Launch& launch,
                  Snapshot::Roots& roots);
  Snapshot::Roots roots_of(const DriverCall& call);

  Core& core_;
  AllocationLog allocations_;
  ModuleVariables variables_{core_.code, allocations_};
  std::map<CUgraphExec, GraphSteps> graphs_;  // only those that poll
  bool heap_is_used_ = false;
};

}  // namespace warpglass::collect
