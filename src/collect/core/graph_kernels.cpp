#include "collect/core/graph_kernels.h"

#include <set>

#include "cuda/driver.h"

namespace warpglass::collect {
namespace {

const char* symbol_of_node(CUgraphNode node) {
  CUDA_KERNEL_NODE_PARAMS kernel{};
  if (cuda::driver().cuGraphKernelNodeGetParams(node, &kernel) != CUDA_SUCCESS) return nullptr;
  return symbol_of_kernel(kernel.func, kernel.kern);
}

// A chain has one edge less than nodes, and none with two edges on one side.
bool is_chain(CUgraph graph, size_t nodes) {
  size_t count = 0;
  const auto get_edges = cuda::driver().cuGraphGetEdges_v2;
  if (get_edges == nullptr || get_edges(graph, nullptr, nullptr, nullptr, &count) != CUDA_SUCCESS)
    return false;
  if (count + 1 != nodes || count == 0) return nodes <= 1;
  std::vector<CUgraphNode> from(count);
  std::vector<CUgraphNode> to(count);
  std::vector<CUgraphEdgeData> data(count);
  return get_edges(graph, from.data(), to.data(), data.data(), &count) == CUDA_SUCCESS &&
         std::set(from.begin(), from.end()).size() == count &&
         std::set(to.begin(), to.end()).size() == count;
}

}  // namespace

// The runtime passes a CUkernel in place of a CUfunction.
const char* symbol_of_kernel(CUfunction function, CUkernel kernel) {
  const cuda::Driver& cuda = cuda::driver();
  const char* symbol = nullptr;
  if (cuda.cuFuncGetName == nullptr) return nullptr;
  if (function == nullptr || cuda.cuFuncGetName(&symbol, function) != CUDA_SUCCESS) {
    cuda.cuKernelGetName(&symbol,
                         kernel != nullptr ? kernel : reinterpret_cast<CUkernel>(function));
  }
  return symbol;
}

GraphKernels kernels_of_graph(CUgraph graph) {
  constexpr const char* kAction = "list a graph's kernels";
  GraphKernels kernels;
  bool is_flat = true;
  for (std::vector<CUgraph> graphs{graph}; !graphs.empty();) {
    const CUgraph next = graphs.back();
    graphs.pop_back();
    size_t count = 0;
    cuda::check(cuda::driver().cuGraphGetNodes(next, nullptr, &count), kAction);
    std::vector<CUgraphNode> nodes(count);
    if (count != 0)
      cuda::check(cuda::driver().cuGraphGetNodes(next, nodes.data(), &count), kAction);
    kernels.is_chain = kernels.is_chain && is_chain(next, count);
    for (const CUgraphNode node : nodes) {
      CUgraphNodeType type{};
      cuda::check(cuda::driver().cuGraphNodeGetType(node, &type), kAction);
      if (type == CU_GRAPH_NODE_TYPE_GRAPH) {
        cuda::check(cuda::driver().cuGraphChildGraphNodeGetGraph(node, &graphs.emplace_back()),
                    kAction);
        is_flat = false;
      } else if (type == CU_GRAPH_NODE_TYPE_HOST) {
        kernels.calls_host = true;
      } else if (type == CU_GRAPH_NODE_TYPE_BATCH_MEM_OP ||
                 type == CU_GRAPH_NODE_TYPE_EXT_SEMAS_WAIT) {
        kernels.waits_for_signal = true;
      } else if (type == CU_GRAPH_NODE_TYPE_CONDITIONAL) {
        kernels.complete = false;
      } else if (type == CU_GRAPH_NODE_TYPE_MEMCPY || type == CU_GRAPH_NODE_TYPE_MEMSET) {
        ++kernels.copies;
      } else if (type == CU_GRAPH_NODE_TYPE_KERNEL) {
        const char* symbol = symbol_of_node(node);
        if (symbol != nullptr) kernels.symbols.emplace_back(symbol);
        kernels.nodes.push_back(node);
        kernels.complete = kernels.complete && symbol != nullptr;
      }
    }
  }
  if (!is_flat || !kernels.complete) kernels.nodes.clear();
  return kernels;
}

}  // namespace warpglass::collect
