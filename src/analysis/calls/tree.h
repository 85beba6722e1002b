#pragma once

#include <vector>

#include "analysis/numbers.h"
#include "profile/calls/trace.h"

// In which calling contexts did the threads spend their time?
namespace warpglass::analysis {

// The part that a node of the tree and a function of the flat list have in common.
struct CallTotals {
  uint64_t calls = 0;
  uint64_t warp_calls = 0;
  uint64_t inclusive_ns = 0;
  uint64_t exclusive_ns = 0;
  uint64_t active_ns = 0;  // the part of exclusive_ns in which the thread ran
  uint64_t inclusive_warp_ns = 0;
  uint64_t exclusive_warp_ns = 0;
  uint64_t probe_ns = 0;  // which was taken out of that

  // What is left is then a small difference of two larger times.
  [[nodiscard]] bool is_mostly_probe() const { return probe_ns > exclusive_warp_ns; }
  [[nodiscard]] std::optional<double> mean_active_lanes() const {
    return ratio(active_ns, exclusive_warp_ns);
  }
  [[nodiscard]] std::optional<double> lanes_per_call() const { return ratio(calls, warp_calls); }
};

struct TreeRow : CallTotals {
  profile::NodeId node = profile::kNoNode;
  profile::NodeId parent = profile::kNoNode;
  uint32_t depth = 0;
  bool recursive = false;
  profile::FunctionId function_id = profile::kUnknownFunction;
  const profile::SourceFunction* function = nullptr;
  const profile::CallSite* call_site = nullptr;  // null for the root
};

// `nodes` are all those of one kernel, by id. The rows go depth first, siblings by inclusive time.
std::vector<TreeRow> tree_rows(const profile::Code& code, const profile::CallTree& tree,
                               const std::vector<profile::NodeId>& nodes);

}  // namespace warpglass::analysis
