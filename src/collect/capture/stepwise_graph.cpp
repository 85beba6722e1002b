#include "collect/capture/stepwise_graph.h"

#include <cupti.h>

#include "base/error.h"
#include "cuda/more_driver.h"
#include "cuda/stored_launch.h"

namespace warpglass::collect {
namespace {

CUresult add_only_node(CUgraph graph, const GraphSteps::Work& work, CUcontext context) {
  const cuda::MoreDriver& cuda = cuda::more_driver();
  CUgraphNode node = nullptr;
  if (const auto* copy = std::get_if<CUDA_MEMCPY3D>(&work))
    return cuda.cuGraphAddMemcpyNode(&node, graph, nullptr, 0, copy, context);
  if (const auto* memset = std::get_if<CUDA_MEMSET_NODE_PARAMS>(&work))
    return cuda.cuGraphAddMemsetNode(&node, graph, nullptr, 0, memset, context);
  if (const auto* function = std::get_if<CUDA_HOST_NODE_PARAMS>(&work))
    return cuda.cuGraphAddHostNode(&node, graph, nullptr, 0, function);
  if (const auto* record = std::get_if<GraphSteps::EventRecord>(&work))
    return cuda.cuGraphAddEventRecordNode(&node, graph, nullptr, 0, record->event);
  return cuda.cuGraphAddEventWaitNode(&node, graph, nullptr, 0,
                                      std::get<GraphSteps::EventWait>(work).event);
}

}  // namespace

// The driver keeps a graph until its launches have ended.
void StepwiseGraph::Destroy::operator()(CUgraphExec executable) const {
  cuda::more_driver().cuGraphExecDestroy(executable);
}

// A copy as a graph's node reads pageable memory later than a copy by itself does.
StepwiseGraph::Executable StepwiseGraph::graph_of(const GraphSteps::Work& work, CUcontext context) {
  const cuda::MoreDriver& cuda = cuda::more_driver();
  CUgraph graph = nullptr;
  CUgraphExec executable = nullptr;
  CUresult result = cuda.cuGraphCreate(&graph, 0);
  if (result == CUDA_SUCCESS) result = add_only_node(graph, work, context);
  if (result == CUDA_SUCCESS) result = cuda.cuGraphInstantiateWithFlags(&executable, graph, 0);
  cuda.cuGraphDestroy(graph);
  cuda::check(result, "take its graph apart");
  return Executable(executable);
}

StepwiseGraph::StepwiseGraph(const DriverCall& call, std::shared_ptr<const GraphSteps> graph)
    : graph_(std::move(graph)), programs_graph_(call.executable()) {
  for (const GraphSteps::Step& step : graph_->steps()) {
    const bool is_kernel = std::holds_alternative<GraphSteps::Kernel>(step.work);
    other_work_.push_back(is_kernel ? nullptr : graph_of(step.work, call.context()));
  }
  const auto mark = [](void* is_marked) { *static_cast<std::atomic<bool>*>(is_marked) = true; };
  marker_ = graph_of(CUDA_HOST_NODE_PARAMS{mark, &is_marked_}, call.context());
  call.parameters<cuGraphLaunch_params>().hGraph = marker_.get();
}

bool StepwiseGraph::has_replaced_launch(const DriverCall& call) {
  call.parameters<cuGraphLaunch_params>().hGraph = programs_graph_;
  if (call.has_succeeded()) cuda::driver().cuStreamSynchronize(call.stream());
  return is_marked_;
}

void StepwiseGraph::run(const DriverCall& call, const AroundKernel& around) {
  CUresult result = CUDA_SUCCESS;
  for (size_t index = 0; index < graph_->steps().size() && result == CUDA_SUCCESS; ++index) {
    const GraphSteps::Step& step = graph_->steps()[index];
    if (!step.is_enabled) continue;
    if (const auto* kernel = std::get_if<GraphSteps::Kernel>(&step.work)) {
      around(index,
             [&] { result = cuda::start_launch(kernel->launch, kernel->function, call.stream()); });
    } else {
      result = cuda::more_driver().cuGraphLaunch(other_work_[index].get(), call.stream());
    }
  }
  call.result() = result;
  cuda::check(result, "run the rest of a graph that was taken apart for a capture");
}

}  // namespace warpglass::collect
