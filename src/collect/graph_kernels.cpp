#include "collect/graph_kernels.h"

#include "collect/driver.h"

namespace warpglass::collect {
namespace {

const char* symbol_of_node(CUgraphNode node) {
  const Driver& cuda = driver();
  CUDA_KERNEL_NODE_PARAMS kernel{};
  const char* symbol = nullptr;
  if (cuda.cuFuncGetName == nullptr ||
      cuda.cuGraphKernelNodeGetParams(node, &kernel) != CUDA_SUCCESS) {
    return nullptr;
  }
  if (kernel.func == nullptr || cuda.cuFuncGetName(&symbol, kernel.func) != CUDA_SUCCESS) {
    cuda.cuKernelGetName(&symbol, kernel.kern);
  }
  return symbol;
}

}  // namespace

GraphKernels kernels_of_graph(CUgraph graph) {
  constexpr const char* kAction = "list a graph's kernels";
  GraphKernels kernels;
  for (std::vector<CUgraph> graphs{graph}; !graphs.empty();) {
    const CUgraph next = graphs.back();
    graphs.pop_back();
    size_t count = 0;
    check(driver().cuGraphGetNodes(next, nullptr, &count), kAction);
    std::vector<CUgraphNode> nodes(count);
    if (count != 0) check(driver().cuGraphGetNodes(next, nodes.data(), &count), kAction);
    for (const CUgraphNode node : nodes) {
      CUgraphNodeType type{};
      check(driver().cuGraphNodeGetType(node, &type), kAction);
      if (type == CU_GRAPH_NODE_TYPE_GRAPH) {
        check(driver().cuGraphChildGraphNodeGetGraph(node, &graphs.emplace_back()), kAction);
      } else if (type == CU_GRAPH_NODE_TYPE_CONDITIONAL) {
        kernels.complete = false;
      } else if (type == CU_GRAPH_NODE_TYPE_MEMCPY || type == CU_GRAPH_NODE_TYPE_MEMSET) {
        ++kernels.copies;
      } else if (type == CU_GRAPH_NODE_TYPE_KERNEL) {
        const char* symbol = symbol_of_node(node);
        if (symbol != nullptr) kernels.symbols.emplace_back(symbol);
        kernels.complete = kernels.complete && symbol != nullptr;
      }
    }
  }
  return kernels;
}

}  // namespace warpglass::collect
