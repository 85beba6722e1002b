#include "analysis/calls/functions.h"

#include <algorithm>

namespace warpglass::analysis {

std::vector<FunctionRow> function_rows(const profile::CallTree& tree,
                                       const std::vector<TreeRow>& nodes) {
  std::vector<FunctionRow> rows;
  std::map<profile::FunctionId, size_t> indexes;
  for (const TreeRow& node : nodes) {
    const auto [known, is_new] = indexes.try_emplace(node.function_id, rows.size());
    if (is_new) rows.push_back({{}, node.function});
    FunctionRow& row = rows[known->second];
    row.calls += node.calls;
    row.warp_calls += node.warp_calls - tree[node.node].shared_warp_calls;
    row.exclusive_ns += node.exclusive_ns;
    row.active_ns += node.active_ns;
    row.exclusive_warp_ns += node.exclusive_warp_ns;
    row.probe_ns += node.probe_ns;
    if (node.recursive) continue;  // the outermost call includes it already
    row.inclusive_ns += node.inclusive_ns;
    row.inclusive_warp_ns += node.inclusive_warp_ns;
  }
  std::ranges::stable_sort(rows, std::greater{}, &FunctionRow::exclusive_warp_ns);
  return rows;
}

}  // namespace warpglass::analysis
