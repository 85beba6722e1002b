#pragma once

#include <unordered_map>
#include <unordered_set>

#include "collect/core/graphs.h"

namespace warpglass::collect {

// The true names of launched kernels, from the calls that launch them. Before 13.4, CUPTI's records
// may name a kernel after one that was unloaded, whose place in the driver it has taken. So this
// needs to see calls only from the first unloading on. Safe to share between threads.
class LaunchNames {
 public:
  static constexpr std::array kCalls{CallKind::kKernelLaunch, CallKind::kGraphMade,
                                     CallKind::kGraphUpdate, CallKind::kGraphNodeChange,
                                     CallKind::kGraphEnd};

  LaunchNames(const cuda::Cupti& cupti, Graphs& graphs) : cupti_(cupti), graphs_(graphs) {}

  void on_call(const DriverCall& call);

  // For a record, of which a graph's node has `graph` and `node`. Empty if the name in the record
  // is wrong and the true one is not known.
  std::string_view name_of(uint32_t correlation, uint32_t graph, uint64_t node,
                           std::string_view recorded);

 private:
  const cuda::Cupti& cupti_;
  Graphs& graphs_;
  std::mutex mutex_;
  std::unordered_set<std::string> names_;
  std::unordered_map<uint32_t, std::string_view> launches_;  // by correlation, until asked for
  // By graph, and then by the correlation of the call from which on they hold.
  std::map<uint32_t, std::map<uint32_t, std::shared_ptr<const LaunchedWork>>> versions_;
};

}  // namespace warpglass::collect
