#pragma once

#include <map>
#include <mutex>
#include <unordered_map>
#include <unordered_set>

#include "cuda/cupti_library.h"

namespace warpglass::collect {

// The true names of launched kernels, from the calls that launch them. Before 13.4, CUPTI's records
// may name a kernel after one that was unloaded, whose place in the driver it has taken. So this
// needs to see calls only from the first unloading on. Safe to share between threads.
class LaunchNames {
 public:
  explicit LaunchNames(const cuda::Cupti& cupti) : cupti_(cupti) {}

  static bool needs_call(std::string_view name);
  void on_call(const CUpti_CallbackData& call);

  // For a record, of which a graph's node has `graph` and `node`. Empty if the name in the record
  // is wrong and the true one is not known.
  std::string_view name_of(uint32_t correlation, uint32_t graph, uint64_t node,
                           std::string_view recorded);

 private:
  struct GraphNames {
    std::map<uint32_t, std::string_view> by_node;  // empty where nodes cannot be told apart
    std::unordered_set<std::string_view> all;      // empty if some are not known

    bool operator==(const GraphNames&) const = default;
  };

  void note_graph(CUgraphExec executable, CUgraph graph, uint32_t correlation);
  void note_node(CUgraphExec executable, CUgraphNode node, const char* symbol,
                 uint32_t correlation);
  // These two need mutex_.
  std::string_view keep(std::string_view name) { return *names_.emplace(name).first; }
  void add_version(uint32_t graph, uint32_t correlation, GraphNames names);
  // 0 if CUPTI does not tell.
  [[nodiscard]] uint32_t id_of(CUgraphExec executable) const;
  [[nodiscard]] uint32_t index_of(CUgraphNode node) const;

  const cuda::Cupti& cupti_;
  std::mutex mutex_;
  std::unordered_set<std::string> names_;
  std::unordered_map<uint32_t, std::string_view> launches_;  // by correlation, until asked for
  // By graph, and then by the correlation of the call from which on they hold.
  std::map<uint32_t, std::map<uint32_t, GraphNames>> graphs_;
};

}  // namespace warpglass::collect
