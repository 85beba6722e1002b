#pragma once

#include <variant>

#include "collect/core/driver_call.h"

namespace warpglass::collect {

// All that an executable graph does, as steps that have the same effect if they run one after
// another. They are read as the graph is made and changed, since the driver shows nothing later.
class GraphSteps {
 public:
  struct Kernel {
    CUfunction function = nullptr;
    format::capture::Launch launch;
  };
  struct EventRecord {
    CUevent event = nullptr;
  };
  struct EventWait {
    CUevent event = nullptr;
  };
  using Work = std::variant<Kernel, CUDA_MEMCPY3D, CUDA_MEMSET_NODE_PARAMS, CUDA_HOST_NODE_PARAMS,
                            EventRecord, EventWait>;
  struct Step {
    Work work;
    CUgraphNode node = nullptr;  // of the outermost graph; null if it is not known
    bool is_enabled = true;
  };

  explicit GraphSteps(CUgraph graph);

  // For a call of the kinds kGraphUpdate and kGraphNodeChange that has succeeded.
  void note_change(const DriverCall& call, bool is_chain);

  [[nodiscard]] const std::vector<Step>& steps() const { return steps_; }
  // Why the steps are not all that the graph does, as a clause; empty if they are.
  [[nodiscard]] const std::string& obstacle() const { return obstacle_; }

 private:
  std::vector<Step> steps_of(CUgraph graph, CUgraphNode outer_node);
  std::optional<Work> work_of(CUgraphNode node, CUgraphNodeType type);
  void update(CUgraph graph, bool is_chain);
  void change_node(const DriverCall& call);

  std::vector<Step> steps_;
  std::string obstacle_;
};

}  // namespace warpglass::collect
