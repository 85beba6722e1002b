#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "collect/core/driver_call.h"
#include "cuda/cupti_library.h"

namespace warpglass::collect {

// What one launch runs: a kernel, or the nodes of a graph.
struct LaunchedWork {
  struct Kernel {
    std::string symbol;
    CUgraphNode node = nullptr;
    uint32_t number = 0;  // the lower half of the node's id in CUPTI's records
    bool is_enabled = true;
  };

  std::vector<Kernel> kernels;
  bool has_numbers = false;       // which are then in order
  bool is_complete = true;        // false if conditional nodes may hide more, or it is not known
  size_t copies = 0;              // and memsets, which the driver may make with kernels
  bool is_chain = true;           // no two of its nodes can run at the same time
  bool waits_for_signal = false;  // a node may, for a value in memory or for a semaphore
  bool calls_host = false;
  bool sets_clusters = false;  // a node gives its kernel's clusters a size that its code does not

  // One for each kernel that will run.
  [[nodiscard]] std::vector<std::string> symbols() const;
  // Null where nodes cannot be told apart.
  [[nodiscard]] const Kernel* kernel_of_record(uint64_t node_id) const;
};

// Each node after those that it depends on. Throws Error if the driver does not tell.
std::vector<CUgraphNode> nodes_in_order(CUgraph graph);
CUgraph child_of(CUgraphNode node);

// The program's executable graphs, as their latest changes left them. Safe to share.
class Graphs {
 public:
  explicit Graphs(const cuda::Cupti& cupti) : cupti_(cupti) {}

  [[nodiscard]] LaunchedWork describe(CUgraph graph) const;
  // For each call that has succeeded.
  void after_call(const DriverCall& call);
  // A change gives another object.
  std::shared_ptr<const LaunchedWork> find(CUgraphExec executable);

 private:
  const cuda::Cupti& cupti_;
  std::mutex mutex_;
  std::map<CUgraphExec, std::shared_ptr<const LaunchedWork>> graphs_;
};

}  // namespace warpglass::collect
