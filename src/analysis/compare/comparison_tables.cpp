#include "analysis/compare/comparison.h"

namespace warpglass::analysis {
namespace {

Cell timing_cell(const KernelSummary& kernel) {
  constexpr std::array<std::string_view, 5> kNames{"", "traced", "counters", "ncu", "timeline"};
  return cell_if(kernel.timing != Timing::kNone, kNames[static_cast<size_t>(kernel.timing)]);
}

void visit_compared_kernel(const ComparedKernel& pair, const RowVisitor& visit) {
  static const KernelSummary kAbsent;
  const KernelSummary& before = pair.before ? *pair.before : kAbsent;
  const KernelSummary& after = pair.after ? *pair.after : kAbsent;
  const std::string_view status = !pair.before ? "new" : !pair.after ? "gone" : "both";
  visit({pair.name(), cell_if(pair.before.has_value(), before.name), status, before.launches,
         after.launches, cell_of(before.mean_ns), cell_of(after.mean_ns),
         cell_of(pair.change_pct()), timing_cell(before), timing_cell(after),
         cell_if(!before.verdict.empty(), before.verdict),
         cell_if(!after.verdict.empty(), after.verdict), cell_of(pair.noise_pct)});
}

void visit_compared_metrics(const ComparedKernel& pair, const RowVisitor& visit) {
  for (const auto& [name, before, after] : pair.metrics()) {
    visit({pair.name(), name, before, after, cell_of(percent_change(before, after))});
  }
}

void visit_compared_tree(const ComparedKernel& pair, const RowVisitor& visit) {
  std::vector<uint64_t> path;
  uint64_t number = 0;
  for (const ComparedNode& node : pair.tree) {
    path.resize(node.depth);
    const auto cost = [&](size_t side, double NodeCost::*member) {
      return node.sides[side] ? std::optional(*node.sides[side].*member) : std::nullopt;
    };
    const auto lanes = [&](size_t side) {
      return cell_of(node.sides[side].value_or(NodeCost()).mean_active_lanes());
    };
    const auto old_ns = cost(0, &NodeCost::inclusive_warp_ns);
    const auto new_ns = cost(1, &NodeCost::inclusive_warp_ns);
    visit({pair.name(), number, path.empty() ? Cell() : Cell(path.back()), node.depth,
           node.function, cell_of(cost(0, &NodeCost::calls)), cell_of(cost(1, &NodeCost::calls)),
           cell_of(old_ns), cell_of(new_ns), cell_of(percent_change(old_ns, new_ns)),
           cell_of(cost(0, &NodeCost::exclusive_warp_ns)),
           cell_of(cost(1, &NodeCost::exclusive_warp_ns)), lanes(0), lanes(1)});
    path.push_back(number++);
  }
}

}  // namespace

std::vector<Table> Comparison::tables() const {
  const auto for_each_kernel = [this](void (*visit_one)(const ComparedKernel&, const RowVisitor&)) {
    return [this, visit_one](const RowVisitor& visit) {
      for (const ComparedKernel& pair : kernels) visit_one(pair, visit);
    };
  };
  return {{"diff_totals",
           {"total", "old_ns", "new_ns", "change_pct", "noise_pct"},
           [this](const RowVisitor& visit) {
             for (const ComparedTotal& total : totals) {
               visit({total.name, total.old_ns, total.new_ns, cell_of(total.change_pct()),
                      cell_of(total.noise_pct())});
             }
           }},
          {"diff_kernels",
           {"kernel", "old_kernel", "status", "old_launches", "new_launches", "old_mean_ns",
            "new_mean_ns", "change_pct", "old_timing", "new_timing", "old_verdict", "new_verdict",
            "noise_pct"},
           for_each_kernel(visit_compared_kernel)},
          {"diff_metrics",
           {"kernel", "metric", "old", "new", "change_pct"},
           for_each_kernel(visit_compared_metrics)},
          {"diff_tree",
           {"kernel", "node", "parent", "depth", "function", "old_calls", "new_calls",
            "old_inclusive_warp_ns", "new_inclusive_warp_ns", "change_pct", "old_exclusive_warp_ns",
            "new_exclusive_warp_ns", "old_mean_active_lanes", "new_mean_active_lanes"},
           for_each_kernel(visit_compared_tree)}};
}

}  // namespace warpglass::analysis
