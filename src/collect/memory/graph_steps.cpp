#include "collect/memory/graph_steps.h"

#include <utility>

#include <cupti.h>

#include "base/error.h"
#include "collect/core/graphs.h"
#include "cuda/more_driver.h"
#include "cuda/stored_launch.h"

namespace warpglass::collect {
namespace {

constexpr const char* kNodeAction = "look into its graph";
constexpr const char* kUnfollowedChange = "its graph was changed in a way that cannot be followed";

// All zeros if it has none.
CUlaunchAttributeValue node_attribute(CUgraphNode node, CUlaunchAttributeID id) {
  CUlaunchAttributeValue value{};
  cuda::driver().cuGraphKernelNodeGetAttribute(node, id, &value);
  return value;
}

GraphSteps::Kernel kernel_step(CUgraphNode node) {
  const std::optional<LaunchCall> call = kernel_of_node(node);
  if (!call) fail("cannot {}", kNodeAction);
  GraphSteps::Kernel kernel{loaded_function(call->function), stored_launch(*call)};
  const bool has_own_clusters =
      cuda::function_attribute(kernel.function, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH) != 0;
  for (const CUlaunchAttributeID id : cuda::kLaunchAttributes) {
    if (id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION && has_own_clusters) continue;
    const CUlaunchAttributeValue value = node_attribute(node, id);
    if (std::ranges::any_of(value.pad, std::identity()))
      cuda::set_attribute(kernel.launch, id, value);
  }
  return kernel;
}

template <typename Parameters>
Parameters node_parameters(CUgraphNode node, CUresult (*get)(CUgraphNode, Parameters*),
                           Parameters parameters = {}) {
  cuda::check(get(node, &parameters), kNodeAction);
  return parameters;
}

}  // namespace

GraphSteps::GraphSteps(CUgraph graph) {
  try {
    steps_ = steps_of(graph, nullptr);
  } catch (const Error& error) {
    obstacle_ = error.what();
  }
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the program nests its graphs
std::vector<GraphSteps::Step> GraphSteps::steps_of(CUgraph graph, CUgraphNode outer_node) {
  std::vector<Step> steps;
  for (CUgraphNode node : nodes_in_order(graph)) {
    CUgraphNodeType type{};
    cuda::check(cuda::driver().cuGraphNodeGetType(node, &type), kNodeAction);
    CUgraphNode owner = outer_node != nullptr ? outer_node : node;
    if (type == CU_GRAPH_NODE_TYPE_GRAPH) {
      std::ranges::move(steps_of(child_of(node), owner), std::back_inserter(steps));
    } else if (std::optional<Work> work = work_of(node, type)) {
      steps.push_back({std::move(*work), owner});
    }
  }
  return steps;
}

std::optional<GraphSteps::Work> GraphSteps::work_of(CUgraphNode node, CUgraphNodeType type) {
  const cuda::MoreDriver& cuda = cuda::more_driver();
  switch (type) {
    case CU_GRAPH_NODE_TYPE_KERNEL:
      if (node_attribute(node, CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE)
              .deviceUpdatableKernelNode.deviceUpdatable != 0)
        obstacle_ = "kernels can change its graph";
      return kernel_step(node);
    case CU_GRAPH_NODE_TYPE_MEMCPY:
      return node_parameters(
          node, cuda.cuGraphMemcpyNodeGetParams,
          {.srcMemoryType = CU_MEMORYTYPE_HOST, .dstMemoryType = CU_MEMORYTYPE_HOST});
    case CU_GRAPH_NODE_TYPE_MEMSET:
      return node_parameters(node, cuda.cuGraphMemsetNodeGetParams);
    case CU_GRAPH_NODE_TYPE_HOST:
      return node_parameters(node, cuda.cuGraphHostNodeGetParams);
    case CU_GRAPH_NODE_TYPE_EVENT_RECORD:
      return EventRecord{node_parameters(node, cuda.cuGraphEventRecordNodeGetEvent)};
    case CU_GRAPH_NODE_TYPE_WAIT_EVENT:
      return EventWait{node_parameters(node, cuda.cuGraphEventWaitNodeGetEvent)};
    case CU_GRAPH_NODE_TYPE_EMPTY:
      return std::nullopt;
    default:
      obstacle_ = type == CU_GRAPH_NODE_TYPE_CONDITIONAL ? "its graph has conditional nodes"
                                                         : "its graph allocates, frees or signals";
      return std::nullopt;
  }
}

void GraphSteps::note_change(const DriverCall& call, bool is_chain) {
  try {
    call.kind == CallKind::kGraphUpdate ? update(call.graph(), is_chain) : change_node(call);
  } catch (const Error& error) {
    obstacle_ = error.what();
  }
}

// Later calls name the first graph's nodes. Only in a chain is it plain how the driver paired them.
void GraphSteps::update(CUgraph graph, bool is_chain) {
  const std::vector<Step> earlier = std::exchange(steps_, steps_of(graph, nullptr));
  const bool are_paired = is_chain && earlier.size() == steps_.size();
  for (size_t at = 0; at < steps_.size(); ++at) {
    steps_[at].node = are_paired ? earlier[at].node : nullptr;
    steps_[at].is_enabled = !are_paired || earlier[at].is_enabled;
  }
  if (!are_paired && !std::ranges::all_of(earlier, &Step::is_enabled))
    throw Error(kUnfollowedChange);
}

void GraphSteps::change_node(const DriverCall& call) {
  const auto step = std::ranges::find(steps_, call.node(), &Step::node);
  if (step == steps_.end()) throw Error(kUnfollowedChange);
  if (call.name == "cuGraphNodeSetEnabled") {
    step->is_enabled = call.parameters<cuGraphNodeSetEnabled_params>().isEnabled != 0;
  } else if (const std::optional<LaunchCall> launch = call.kernel()) {
    Kernel changed{loaded_function(launch->function), stored_launch(*launch)};
    changed.launch.attributes = std::get<Kernel>(step->work).launch.attributes;
    step->work = std::move(changed);
  } else if (call.name == "cuGraphExecMemcpyNodeSetParams") {
    step->work = *call.parameters<cuGraphExecMemcpyNodeSetParams_params>().copyParams;
  } else if (call.name == "cuGraphExecMemsetNodeSetParams") {
    step->work = *call.parameters<cuGraphExecMemsetNodeSetParams_params>().memsetParams;
  } else if (call.name == "cuGraphExecChildGraphNodeSetParams") {
    const std::vector<Step> child = steps_of(
        call.parameters<cuGraphExecChildGraphNodeSetParams_params>().childGraph, call.node());
    const auto end = std::find_if(step, steps_.end(),
                                  [&](const Step& each) { return each.node != call.node(); });
    steps_.insert(steps_.erase(step, end), child.begin(), child.end());
  } else {
    throw Error(kUnfollowedChange);
  }
}

}  // namespace warpglass::collect
