#pragma once

#include <cuda.h>

#include <string>
#include <vector>

namespace warpglass::collect {

struct GraphKernels {
  std::vector<std::string> symbols;  // one for each kernel node, in no particular order
  bool complete = true;              // false if conditional nodes may hide more
  size_t copies = 0;                 // and memsets, which the driver may make with kernels
};

// Also looks into child graphs.
GraphKernels kernels_of_graph(CUgraph graph);

}  // namespace warpglass::collect
