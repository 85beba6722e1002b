#pragma once

#include <atomic>

#include <functional>
#include <memory>

#include "collect/memory/graph_steps.h"

namespace warpglass::collect {

// Runs one launch of a graph a step at a time, so that a kernel can be captured between two of its
// nodes. Each node still runs exactly once, on the launch's stream. The program's call gets a graph
// that only leaves a mark, and the steps run only once that mark shows that the driver took it.
class StepwiseGraph {
 public:
  // It gets each kernel's index among the steps, and must call the function, which launches it.
  using AroundKernel = std::function<void(size_t, const std::function<void()>&)>;

  // At the start of the call. Throws Error, and then changes nothing, if a step cannot be prepared.
  StepwiseGraph(const DriverCall& call, std::shared_ptr<const GraphSteps> graph);
  StepwiseGraph(const StepwiseGraph&) = delete;
  StepwiseGraph& operator=(const StepwiseGraph&) = delete;

  // These are for the end of the call, and the first waits for the stream.
  bool has_replaced_launch(const DriverCall& call);
  // A step that fails makes the call fail.
  void run(const DriverCall& call, const AroundKernel& around);

 private:
  struct Destroy {
    void operator()(CUgraphExec executable) const;
  };
  using Executable = std::unique_ptr<CUgraphExec_st, Destroy>;

  static Executable graph_of(const GraphSteps::Work& work, CUcontext context);

  std::shared_ptr<const GraphSteps> graph_;
  CUgraphExec programs_graph_;
  std::vector<Executable> other_work_;  // null for the kernels
  std::atomic<bool> is_marked_ = false;
  Executable marker_;
};

}  // namespace warpglass::collect
