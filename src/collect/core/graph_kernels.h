#pragma once

#include <cuda.h>

#include <string>
#include <vector>

namespace warpglass::collect {

struct GraphKernels {
  std::vector<std::string> symbols;  // one for each kernel node, in no particular order
  bool complete = true;              // false if conditional nodes may hide more
  size_t copies = 0;                 // and memsets, which the driver may make with kernels
  bool is_chain = true;              // no two of its nodes can run at the same time
  bool waits_for_signal = false;     // a node may, for a value in memory or for a semaphore
  bool calls_host = false;
  // The node of each symbol; empty if there are child graphs or conditional nodes.
  std::vector<CUgraphNode> nodes;
};

// Null if the driver does not tell. One of the two handles may be null.
const char* symbol_of_kernel(CUfunction function, CUkernel kernel);

// Also looks into child graphs.
GraphKernels kernels_of_graph(CUgraph graph);

}  // namespace warpglass::collect
