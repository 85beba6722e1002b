#include "analysis/calls/functions.h"

#include <algorithm>

#include "analysis/calls/kernel_analysis.h"

namespace warpglass::analysis {
namespace {

void visit_function(std::string_view kernel, const FunctionRow& row, const RowVisitor& visit) {
  const binary::SourceLine& source = row.function->definition;
  visit({kernel, row.function->name, row.calls, row.warp_calls, row.inclusive_ns, row.exclusive_ns,
         row.active_ns, row.inclusive_warp_ns, row.exclusive_warp_ns,
         cell_of(row.mean_active_lanes()), cell_of(row.lanes_per_call()),
         cell_if(source.line != 0, source.file), cell_if(source.line != 0, source.line),
         row.function->inlined});
}

}  // namespace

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
    if (node.recursive) continue;  // the outermost call includes it already
    row.inclusive_ns += node.inclusive_ns;
    row.inclusive_warp_ns += node.inclusive_warp_ns;
  }
  std::ranges::stable_sort(rows, std::greater{}, &FunctionRow::exclusive_warp_ns);
  return rows;
}

Table functions_table(const std::vector<KernelAnalysis>& kernels) {
  return {"functions",
          {"kernel", "function", "calls", "warp_calls", "inclusive_ns", "exclusive_ns", "active_ns",
           "inclusive_warp_ns", "exclusive_warp_ns", "mean_active_lanes", "lanes_per_call", "file",
           "line", "inlined"},
          [&kernels](const RowVisitor& visit) {
            for (const KernelAnalysis& kernel : kernels) {
              for (const auto& row : kernel.functions) visit_function(kernel.name, row, visit);
            }
          }};
}

}  // namespace warpglass::analysis
