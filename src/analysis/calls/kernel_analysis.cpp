#include "analysis/calls/kernel_analysis.h"

#include <algorithm>

namespace warpglass::analysis {

std::vector<KernelAnalysis> analyse_kernels(const profile::Profile& profile,
                                            const profile::Trace& trace) {
  const profile::CallTree& tree = trace.tree;
  std::map<profile::FunctionId, std::vector<profile::NodeId>> nodes_by_kernel;
  for (profile::NodeId id = 0; id < tree.size(); ++id) {
    nodes_by_kernel[tree[tree[id].root].function].push_back(id);
  }
  std::vector<KernelAnalysis> kernels;
  for (const auto& [id, totals] : trace.kernels) {
    KernelAnalysis kernel{profile.code.function(id).name, &totals, lane_use(totals),
                          tree_rows(profile.code, tree, nodes_by_kernel[id])};
    kernel.functions = function_rows(tree, kernel.tree);
    kernel.id = id;
    kernel.has_phases = std::ranges::any_of(kernel.tree, [](const TreeRow& row) {
      return row.call_site != nullptr && row.call_site->phase;
    });
    if (!kernel.has_phases) kernel.balance = advise_balance(kernel.name, totals, kernel.tree);
    kernels.push_back(std::move(kernel));
  }
  std::ranges::stable_sort(kernels, std::greater{},
                           [](const KernelAnalysis& kernel) { return kernel.totals->duration_ns; });
  return kernels;
}

}  // namespace warpglass::analysis
