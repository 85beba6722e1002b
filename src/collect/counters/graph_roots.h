#pragma once

#include <map>

#include "collect/core/driver_call.h"
#include "collect/memory/snapshot.h"

namespace warpglass::collect {

// Where the search begins for the memory that an executable graph can reach. It is read as the
// graph is made and changed, since the driver shows nothing of it later.
class GraphRoots {
 public:
  struct Node {
    Snapshot::Roots roots;
    CUfunction function = nullptr;  // of a kernel
  };

  explicit GraphRoots(CUgraph graph);

  void note_change(const DriverCall& call);
  // Throws Unrestorable if running the graph twice could do what no restoring undoes.
  [[nodiscard]] const std::map<CUgraphNode, Node>& nodes() const;

 private:
  void add_kernel(CUgraphNode node, const LaunchCall& launch);

  std::map<CUgraphNode, Node> nodes_;
  std::string obstacle_;
};

}  // namespace warpglass::collect
