#include "collect/core/launch_names.h"

#include <cupti.h>

#include "collect/core/call_parameters.h"
#include "collect/core/graph_kernels.h"
#include "cuda/driver.h"

namespace warpglass::collect {
namespace {

bool launches_kernel(std::string_view name) {
  return is_call_among(name, {"cuLaunchKernel", "cuLaunchCooperativeKernel", "cuLaunchGrid"});
}

}  // namespace

bool LaunchNames::needs_call(std::string_view name) {
  return launches_kernel(name) ||
         is_call_among(name,
                       {"cuGraphInstantiate", "cuGraphExecUpdate", "cuGraphExecNodeSetParams",
                        "cuGraphExecKernelNodeSetParams", "cuGraphExecChildGraphNodeSetParams"});
}

void LaunchNames::on_call(const CUpti_CallbackData& call) {
  const std::string_view name = call.functionName;
  const bool enters = call.callbackSite == CUPTI_API_ENTER;
  const uint32_t correlation = call.correlationId;
  if (launches_kernel(name)) {
    const std::lock_guard lock(mutex_);
    // Its record may be read before the call has returned.
    if (enters && call.symbolName != nullptr) launches_[correlation] = keep(call.symbolName);
    if (!enters && result_of(call) != CUDA_SUCCESS) launches_.erase(correlation);
    return;
  }
  if (enters || !needs_call(name) || result_of(call) != CUDA_SUCCESS) return;
  if (name.starts_with("cuGraphInstantiate")) {
    const auto& made = parameters_of<cuGraphInstantiateWithFlags_params>(call);
    note_graph(*made.phGraphExec, made.hGraph, correlation);
  } else if (name.starts_with("cuGraphExecUpdate")) {
    const auto& update = parameters_of<cuGraphExecUpdate_v2_params>(call);
    note_graph(update.hGraphExec, update.hGraph, correlation);
  } else if (name.starts_with("cuGraphExecKernelNodeSetParams")) {
    const auto& set = parameters_of<cuGraphExecKernelNodeSetParams_v2_params>(call);
    const CUDA_KERNEL_NODE_PARAMS& kernel = *set.nodeParams;
    note_node(set.hGraphExec, set.hNode,
              symbol_of_kernel(kernel.func, kernel.func == nullptr ? kernel.kern : nullptr),
              correlation);
  } else if (name.starts_with("cuGraphExecChild")) {
    note_node(first_parameter<CUgraphExec>(call), nullptr, nullptr, correlation);
  } else if (const auto& set = parameters_of<cuGraphExecNodeSetParams_params>(call);
             set.nodeParams->type == CU_GRAPH_NODE_TYPE_KERNEL) {
    const auto& kernel = set.nodeParams->kernel;
    note_node(set.hGraphExec, set.hNode, symbol_of_kernel(kernel.func, kernel.kern), correlation);
  } else if (set.nodeParams->type == CU_GRAPH_NODE_TYPE_GRAPH) {
    note_node(set.hGraphExec, nullptr, nullptr, correlation);
  }
}

uint32_t LaunchNames::id_of(CUgraphExec executable) const {
  uint32_t id = 0;
  if (auto* const find =
          cupti_.find_if_there<decltype(cuptiGetGraphExecId)>("cuptiGetGraphExecId")) {
    find(executable, &id);
  }
  return id;
}

// The upper half of a node's id is its graph. A copy of a graph, such as an executable one, numbers
// the nodes alike.
uint32_t LaunchNames::index_of(CUgraphNode node) const {
  uint64_t id = UINT64_MAX;
  cupti_.find<decltype(cuptiGetGraphNodeId)>("cuptiGetGraphNodeId")(node, &id);
  return static_cast<uint32_t>(id);
}

void LaunchNames::add_version(uint32_t graph, uint32_t correlation, GraphNames names) {
  std::map<uint32_t, GraphNames>& versions = graphs_[graph];
  if (versions.empty() || versions.rbegin()->second != names)
    versions[correlation] = std::move(names);
}

void LaunchNames::note_graph(CUgraphExec executable, CUgraph graph, uint32_t correlation) {
  const GraphKernels kernels = kernels_of_graph(graph);
  size_t nodes = 0;
  cuda::check(cuda::driver().cuGraphGetNodes(graph, nullptr, &nodes), "list a graph's kernels");
  std::vector<uint32_t> indexes;
  indexes.reserve(kernels.nodes.size());
  for (CUgraphNode node : kernels.nodes) indexes.push_back(index_of(node));
  // Where nodes were removed, a copy may number the rest anew.
  if (std::ranges::any_of(indexes, [&](uint32_t index) { return index >= nodes; })) indexes.clear();
  const uint32_t id = id_of(executable);

  const std::lock_guard lock(mutex_);
  GraphNames names;
  for (size_t at = 0; kernels.complete && at < kernels.symbols.size(); ++at) {
    const std::string_view name = *names.all.insert(keep(kernels.symbols[at])).first;
    if (!indexes.empty()) names.by_node[indexes[at]] = name;
  }
  add_version(id, correlation, std::move(names));
}

// Without a symbol, the graph's names are no longer known.
void LaunchNames::note_node(CUgraphExec executable, CUgraphNode node, const char* symbol,
                            uint32_t correlation) {
  const uint32_t id = id_of(executable);
  const uint32_t index = symbol != nullptr ? index_of(node) : 0;
  const std::lock_guard lock(mutex_);
  const auto known = graphs_.find(id);
  if (known == graphs_.end()) return;
  const GraphNames& latest = known->second.rbegin()->second;
  if (symbol == nullptr || latest.all.empty()) return add_version(id, correlation, {});
  const auto named = latest.by_node.find(index);
  if (named != latest.by_node.end() && named->second == symbol) return;  // only new arguments
  GraphNames names = latest;
  names.all.insert(keep(symbol));
  if (named != latest.by_node.end()) names.by_node[index] = keep(symbol);
  add_version(id, correlation, std::move(names));
}

std::string_view LaunchNames::name_of(uint32_t correlation, uint32_t graph, uint64_t node,
                                      std::string_view recorded) {
  const std::lock_guard lock(mutex_);
  if (graph == 0) {
    if (launches_.empty()) return recorded;
    const auto launch = launches_.extract(correlation);
    return launch ? launch.mapped() : recorded;
  }
  const auto versions = graphs_.find(graph);
  if (versions == graphs_.end()) return recorded;
  const auto later = versions->second.upper_bound(correlation);
  if (later == versions->second.begin()) return recorded;
  const GraphNames& names = std::prev(later)->second;
  const auto named = names.by_node.find(static_cast<uint32_t>(node));
  if (named != names.by_node.end()) return named->second;
  return names.all.empty() || names.all.contains(recorded) ? recorded : "";
}

}  // namespace warpglass::collect
