#include "collect/core/graphs.h"

#include <cupti.h>

#include <functional>
#include <set>

#include "base/error.h"
#include "cuda/driver.h"

namespace warpglass::collect {
namespace {

using Kernel = LaunchedWork::Kernel;

constexpr const char* kListAction = "list a graph's kernels";

std::vector<CUgraphNode> nodes_of(CUgraph graph) {
  size_t count = 0;
  cuda::check(cuda::driver().cuGraphGetNodes(graph, nullptr, &count), kListAction);
  std::vector<CUgraphNode> nodes(count);
  if (count != 0)
    cuda::check(cuda::driver().cuGraphGetNodes(graph, nodes.data(), &count), kListAction);
  return nodes;
}

// The nodes of child graphs too.
void visit_nodes(CUgraph graph, const std::function<void(CUgraphNode, CUgraphNodeType)>& visit) {
  for (std::vector<CUgraph> graphs{graph}; !graphs.empty();) {
    const std::vector<CUgraphNode> nodes = nodes_of(graphs.back());
    graphs.pop_back();
    for (const CUgraphNode node : nodes) {
      CUgraphNodeType type{};
      cuda::check(cuda::driver().cuGraphNodeGetType(node, &type), kListAction);
      if (type == CU_GRAPH_NODE_TYPE_GRAPH) graphs.push_back(child_of(node));
      visit(node, type);
    }
  }
}

struct Edges {
  std::vector<CUgraphNode> from;
  std::vector<CUgraphNode> to;
};

std::optional<Edges> edges_of(CUgraph graph) {
  size_t count = 0;
  const auto get_edges = cuda::driver().cuGraphGetEdges_v2;
  if (get_edges == nullptr || get_edges(graph, nullptr, nullptr, nullptr, &count) != CUDA_SUCCESS)
    return std::nullopt;
  Edges edges{std::vector<CUgraphNode>(count), std::vector<CUgraphNode>(count)};
  std::vector<CUgraphEdgeData> data(count);
  if (count != 0 &&
      get_edges(graph, edges.from.data(), edges.to.data(), data.data(), &count) != CUDA_SUCCESS)
    return std::nullopt;
  return edges;
}

// A chain has one edge less than nodes, and none with two edges on one side.
bool is_chain(CUgraph graph) {
  const size_t nodes = nodes_of(graph).size();
  const std::optional<Edges> edges = edges_of(graph);
  const auto each_once = [&](const std::vector<CUgraphNode>& ends) {
    return std::set(ends.begin(), ends.end()).size() + 1 == nodes;
  };
  return edges && (nodes == 0 || (edges->from.size() + 1 == nodes && each_once(edges->from) &&
                                  each_once(edges->to)));
}

bool sets_clusters(CUgraphNode node, CUfunction function) {
  CUkernelNodeAttrValue value{};
  int width_in_code = 0;
  cuda::driver().cuGraphKernelNodeGetAttribute(node, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, &value);
  if (value.clusterDim.x * value.clusterDim.y * value.clusterDim.z <= 1) return false;
  cuda::driver().cuFuncGetAttribute(&width_in_code, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH,
                                    function);
  return width_in_code == 0;
}

// Later calls name the nodes of the first graph, and a disabled node stays so.
LaunchedWork updated(const LaunchedWork& before, LaunchedWork after) {
  if (before.kernels.size() != after.kernels.size()) return after;
  after.has_numbers = before.has_numbers && after.has_numbers;
  for (size_t at = 0; at < after.kernels.size(); ++at) {
    std::string symbol = std::move(after.kernels[at].symbol);
    after.kernels[at] = before.kernels[at];
    after.kernels[at].symbol = std::move(symbol);
  }
  return after;
}

// Nothing if the same kernels will run.
std::optional<LaunchedWork> with_changed_node(const LaunchedWork& before, const DriverCall& call) {
  const std::optional<LaunchCall> launch = call.kernel();
  const bool swaps_child = call.name == "cuGraphExecChildGraphNodeSetParams" ||
                           (call.name == "cuGraphExecNodeSetParams" &&
                            call.parameters<cuGraphExecNodeSetParams_params>().nodeParams->type ==
                                CU_GRAPH_NODE_TYPE_GRAPH);
  const auto kernel = std::ranges::find(before.kernels, call.node(), &Kernel::node);
  const char* const symbol = launch ? symbol_of_kernel(launch->function) : nullptr;
  if (swaps_child || (launch && (symbol == nullptr || kernel == before.kernels.end())))
    return LaunchedWork{.is_complete = false};
  if (kernel == before.kernels.end() || (launch && kernel->symbol == symbol)) return std::nullopt;
  LaunchedWork after = before;
  Kernel& changed = after.kernels[kernel - before.kernels.begin()];
  if (launch) changed.symbol = symbol;
  if (call.name == "cuGraphNodeSetEnabled")
    changed.is_enabled = call.parameters<cuGraphNodeSetEnabled_params>().isEnabled != 0;
  return after;
}

}  // namespace

std::vector<std::string> LaunchedWork::symbols() const {
  std::vector<std::string> symbols;
  for (const Kernel& kernel : kernels) {
    if (kernel.is_enabled) symbols.push_back(kernel.symbol);
  }
  return symbols;
}

// The upper half of a node's id is its graph. A copy of a graph, such as an executable one, numbers
// the nodes alike.
const Kernel* LaunchedWork::kernel_of_record(uint64_t node_id) const {
  if (!has_numbers) return nullptr;
  const auto number = static_cast<uint32_t>(node_id);
  const auto found = std::ranges::lower_bound(kernels, number, {}, &Kernel::number);
  return found != kernels.end() && found->number == number ? &*found : nullptr;
}

CUgraph child_of(CUgraphNode node) {
  CUgraph child = nullptr;
  cuda::check(cuda::driver().cuGraphChildGraphNodeGetGraph(node, &child), kListAction);
  return child;
}

std::vector<CUgraphNode> nodes_in_order(CUgraph graph) {
  const std::vector<CUgraphNode> nodes = nodes_of(graph);
  const std::optional<Edges> edges = edges_of(graph);
  if (!edges) fail("cannot {}", kListAction);
  std::map<CUgraphNode, size_t> awaited;
  std::multimap<CUgraphNode, CUgraphNode> followers;
  for (size_t at = 0; at < edges->from.size(); ++at) {
    ++awaited[edges->to[at]];
    followers.emplace(edges->from[at], edges->to[at]);
  }
  std::vector<CUgraphNode> ordered;
  std::ranges::copy_if(nodes, std::back_inserter(ordered),
                       [&](CUgraphNode node) { return !awaited.contains(node); });
  for (size_t at = 0; at < ordered.size(); ++at) {
    for (auto [edge, end] = followers.equal_range(ordered[at]); edge != end; ++edge) {
      if (--awaited[edge->second] == 0) ordered.push_back(edge->second);
    }
  }
  return ordered;
}

LaunchedWork Graphs::describe(CUgraph graph) const {
  LaunchedWork work{.has_numbers = true, .is_chain = is_chain(graph)};
  const size_t nodes = nodes_of(graph).size();
  visit_nodes(graph, [&](CUgraphNode node, CUgraphNodeType type) {
    if (type == CU_GRAPH_NODE_TYPE_GRAPH) {
      work.is_chain = work.is_chain && is_chain(child_of(node));
      work.has_numbers = false;
    } else if (type == CU_GRAPH_NODE_TYPE_HOST) {
      work.calls_host = true;
    } else if (type == CU_GRAPH_NODE_TYPE_BATCH_MEM_OP ||
               type == CU_GRAPH_NODE_TYPE_EXT_SEMAS_WAIT) {
      work.waits_for_signal = true;
    } else if (type == CU_GRAPH_NODE_TYPE_CONDITIONAL) {
      work.is_complete = false;
    } else if (type == CU_GRAPH_NODE_TYPE_MEMCPY || type == CU_GRAPH_NODE_TYPE_MEMSET) {
      ++work.copies;
    } else if (type == CU_GRAPH_NODE_TYPE_KERNEL) {
      const std::optional<LaunchCall> launch = kernel_of_node(node);
      const char* const symbol = launch ? symbol_of_kernel(launch->function) : nullptr;
      uint64_t id = UINT64_MAX;
      cupti_.find<decltype(cuptiGetGraphNodeId)>("cuptiGetGraphNodeId")(node, &id);
      if (symbol != nullptr) work.kernels.push_back({symbol, node, static_cast<uint32_t>(id)});
      work.is_complete = work.is_complete && symbol != nullptr;
      work.sets_clusters = work.sets_clusters || (launch && sets_clusters(node, launch->function));
      // Where nodes were removed, a copy may number the rest anew.
      work.has_numbers = work.has_numbers && static_cast<uint32_t>(id) < nodes;
    }
  });
  work.has_numbers = work.has_numbers && work.is_complete;
  if (work.has_numbers) std::ranges::sort(work.kernels, {}, &Kernel::number);
  return work;
}

void Graphs::after_call(const DriverCall& call) {
  const auto keep = [&](LaunchedWork work) {
    const std::lock_guard lock(mutex_);
    graphs_[call.executable()] = std::make_shared<LaunchedWork>(std::move(work));
  };
  if (call.kind == CallKind::kGraphMade) {
    keep(describe(call.graph()));
  } else if (call.kind == CallKind::kGraphUpdate) {
    const auto before = find(call.executable());
    keep({.is_complete = false});  // in case it cannot be listed
    keep(updated(*before, describe(call.graph())));
  } else if (call.kind == CallKind::kGraphNodeChange) {
    if (auto changed = with_changed_node(*find(call.executable()), call)) keep(std::move(*changed));
  } else if (call.kind == CallKind::kGraphEnd) {
    const std::lock_guard lock(mutex_);
    graphs_.erase(call.executable());
  }
}

std::shared_ptr<const LaunchedWork> Graphs::find(CUgraphExec executable) {
  const std::lock_guard lock(mutex_);
  const auto found = graphs_.find(executable);
  return found != graphs_.end()
             ? found->second
             : std::make_shared<LaunchedWork>(LaunchedWork{.is_complete = false});
}

}  // namespace warpglass::collect
