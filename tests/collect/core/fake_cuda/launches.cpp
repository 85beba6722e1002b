// Launches, captures and graphs. One stream at a time can be captured, and every graph is a chain.
#include <utility>

#include "fake.h"

namespace {

CUgraph captured = nullptr;

void add_node(CUgraph graph, CUgraphNode* node, CUgraphNodeType type,
              const CUDA_KERNEL_NODE_PARAMS& kernel) {
  *node = new CUgraphNode_st{type, kernel, static_cast<uint32_t>(graph->nodes.size())};
  (*node)->arguments = fake::copy_of_arguments(kernel.func, kernel.kernelParams);
  for (uint64_t& argument : (*node)->arguments) (*node)->argument_places.push_back(&argument);
  (*node)->kernel.kernelParams = (*node)->argument_places.data();
  graph->nodes.push_back(*node);
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream stream, void** arguments, void** extra) {
  const cuLaunchKernel_params parameters{function, grid_x,    grid_y,  grid_z,
                                         block_x,  block_y,   block_z, shared_bytes,
                                         stream,   arguments, extra};
  return fake::report_call(
      FAKE_CALL(cuLaunchKernel), &parameters, function->name.c_str(), [&](uint32_t correlation) {
        if (captured == nullptr || stream == nullptr)
          return fake::run_kernel({function, grid_x, correlation, nullptr,
                                   fake::copy_of_arguments(function, arguments), stream});
        CUgraphNode node = nullptr;
        add_node(captured, &node, CU_GRAPH_NODE_TYPE_KERNEL,
                 {function, grid_x, 1, 1, 1, 1, 1, 0, arguments});
      });
}

CUresult cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction function, void** arguments,
                          void** extra) {
  return cuLaunchKernel(function, config->gridDimX, 1, 1, 1, 1, 1, 0, nullptr, arguments, extra);
}

CUresult cuStreamCreate(CUstream* stream, unsigned /*flags*/) {
  static uintptr_t latest = 0x100;
  return fake::give(stream, reinterpret_cast<CUstream>(++latest));
}

CUresult cuGraphCreate(CUgraph* graph, unsigned /*flags*/) {
  return fake::give(graph, new CUgraph_st);
}

CUresult cuGraphAddHostNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* /*after*/,
                            size_t /*count*/, const CUDA_HOST_NODE_PARAMS* host) {
  add_node(graph, node, CU_GRAPH_NODE_TYPE_HOST, {});
  (*node)->host = *host;
  return CUDA_SUCCESS;
}

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode mode) {
  const cuStreamBeginCapture_v2_params parameters{stream, mode};
  return fake::report_call(FAKE_CALL(cuStreamBeginCapture_v2), &parameters, nullptr,
                           [](auto) { captured = new CUgraph_st; });
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph* graph) {
  const cuStreamEndCapture_params parameters{stream, graph};
  return fake::report_call(FAKE_CALL(cuStreamEndCapture), &parameters, nullptr,
                           [&](auto) { *graph = std::exchange(captured, nullptr); });
}

CUresult cuStreamIsCapturing(CUstream /*stream*/, CUstreamCaptureStatus* status) {
  *status = captured != nullptr ? CU_STREAM_CAPTURE_STATUS_ACTIVE : CU_STREAM_CAPTURE_STATUS_NONE;
  return CUDA_SUCCESS;
}

CUresult cuGraphGetNodes(CUgraph graph, CUgraphNode* nodes, size_t* count) {
  *count = graph->nodes.size();
  if (nodes != nullptr) std::copy(graph->nodes.begin(), graph->nodes.end(), nodes);
  return CUDA_SUCCESS;
}

CUresult cuGraphGetEdges_v2(CUgraph graph, CUgraphNode* from, CUgraphNode* to,
                            CUgraphEdgeData* /*data*/, size_t* count) {
  *count = graph->nodes.size() - 1;
  for (size_t at = 0; from != nullptr && at < *count; ++at) {
    from[at] = graph->nodes[at];
    to[at] = graph->nodes[at + 1];
  }
  return CUDA_SUCCESS;
}

CUresult cuGraphNodeGetType(CUgraphNode node, CUgraphNodeType* type) {
  *type = node->type;
  return CUDA_SUCCESS;
}

CUresult cuGraphKernelNodeGetParams(CUgraphNode node, CUDA_KERNEL_NODE_PARAMS* kernel) {
  *kernel = node->kernel;
  return CUDA_SUCCESS;
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec* executable, CUgraph graph,
                                     unsigned long long flags) {
  const cuGraphInstantiateWithFlags_params parameters{executable, graph, flags};
  return fake::report_call(FAKE_CALL(cuGraphInstantiateWithFlags), &parameters, nullptr, [&](auto) {
    *executable = new CUgraphExec_st;
    for (CUgraphNode node : graph->nodes) (*executable)->nodes.push_back(*node);
  });
}

CUresult cuGraphExecUpdate(CUgraphExec executable, CUgraph graph,
                           CUgraphExecUpdateResultInfo* info) {
  const cuGraphExecUpdate_v2_params parameters{executable, graph, info};
  return fake::report_call(FAKE_CALL(cuGraphExecUpdate_v2), &parameters, nullptr, [&](auto) {
    for (CUgraphNode node : graph->nodes) executable->nodes[node->number].kernel = node->kernel;
  });
}

CUresult cuGraphExecKernelNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                        const CUDA_KERNEL_NODE_PARAMS* kernel) {
  const cuGraphExecKernelNodeSetParams_v2_params parameters{executable, node, kernel};
  return fake::report_call(FAKE_CALL(cuGraphExecKernelNodeSetParams_v2), &parameters, nullptr,
                           [&](auto) { executable->nodes[node->number].kernel = *kernel; });
}

CUresult cuGraphNodeSetEnabled(CUgraphExec executable, CUgraphNode node, unsigned on) {
  const cuGraphNodeSetEnabled_params parameters{executable, node, on};
  return fake::report_call(FAKE_CALL(cuGraphNodeSetEnabled), &parameters, nullptr,
                           [&](auto) { executable->nodes[node->number].is_enabled = on != 0; });
}

CUresult cuGraphLaunch(CUgraphExec executable, CUstream stream) {
  cuGraphLaunch_params parameters{executable, stream};  // the collector may swap the graph
  return fake::report_call(FAKE_CALL(cuGraphLaunch), &parameters, nullptr, [&](uint32_t call) {
    const bool ignores_swap = std::getenv("FAKE_IGNORES_SWAP") != nullptr;
    for (const CUgraphNode_st& node : (ignores_swap ? executable : parameters.hGraph)->nodes) {
      if (node.host.fn != nullptr) node.host.fn(node.host.userData);
      if (node.kernel.func != nullptr)
        fake::run_kernel({node.kernel.func, node.kernel.gridDimX, call, &node, node.arguments});
    }
  });
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
