#include "collect/counters/graph_roots.h"

#include "collect/core/graphs.h"
#include "cuda/more_driver.h"

namespace warpglass::collect {
namespace {

constexpr const char* kNodeAction = "look into its graph";

// What a copy reads matters only if it holds pointers, and a kernel's writes through those are
// seen.
CUdeviceptr target_of_copy(CUgraphNode node) {
  CUDA_MEMCPY3D copy{.srcMemoryType = CU_MEMORYTYPE_HOST, .dstMemoryType = CU_MEMORYTYPE_HOST};
  cuda::check(cuda::more_driver().cuGraphMemcpyNodeGetParams(node, &copy), kNodeAction);
  const bool has_address =
      copy.dstMemoryType == CU_MEMORYTYPE_DEVICE || copy.dstMemoryType == CU_MEMORYTYPE_UNIFIED;
  if (!has_address || !region_at(copy.dstDevice)) fail("its graph copies to the host or an array");
  return copy.dstDevice;
}

CUdeviceptr target_of_memset(CUgraphNode node) {
  CUDA_MEMSET_NODE_PARAMS memset{};
  cuda::check(cuda::more_driver().cuGraphMemsetNodeGetParams(node, &memset), kNodeAction);
  return memset.dst;
}

}  // namespace

GraphRoots::GraphRoots(CUgraph graph) {
  try {
    visit_nodes(graph, [this](CUgraphNode node, CUgraphNodeType type) {
      if (type == CU_GRAPH_NODE_TYPE_KERNEL) {
        const std::optional<LaunchCall> launch = kernel_of_node(node);
        if (!launch) fail("cannot {}", kNodeAction);
        add_kernel(node, *launch);
      } else if (type == CU_GRAPH_NODE_TYPE_MEMCPY) {
        nodes_[node].roots.words = {target_of_copy(node)};
      } else if (type == CU_GRAPH_NODE_TYPE_MEMSET) {
        nodes_[node].roots.words = {target_of_memset(node)};
      } else if (type != CU_GRAPH_NODE_TYPE_EMPTY && type != CU_GRAPH_NODE_TYPE_GRAPH &&
                 type != CU_GRAPH_NODE_TYPE_WAIT_EVENT && type != CU_GRAPH_NODE_TYPE_EVENT_RECORD) {
        fail("its graph allocates, frees or signals");
      }
    });
  } catch (const Error& error) {
    obstacle_ = error.what();
  }
}

void GraphRoots::add_kernel(CUgraphNode node, const LaunchCall& launch) {
  (nodes_[node] = {.function = launch.function}).roots.add_arguments(launch);
}

void GraphRoots::note_change(const DriverCall& call) {
  try {
    if (const std::optional<LaunchCall> launch = call.kernel())
      return add_kernel(call.node(), *launch);
    if (call.name != "cuGraphNodeSetEnabled")
      fail("a node of its graph that is no kernel was changed");
  } catch (const Error& error) {
    obstacle_ = error.what();
  }
}

const std::map<CUgraphNode, GraphRoots::Node>& GraphRoots::nodes() const {
  if (!obstacle_.empty()) throw Unrestorable(obstacle_);
  return nodes_;
}

}  // namespace warpglass::collect
