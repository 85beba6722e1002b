#include "analysis/compare/comparison.h"
#include "analysis/declare_table.h"

namespace warpglass::analysis {
namespace {

constexpr std::array kTimingNames{"", "traced", "counters", "ncu", "timeline"};

Table diff_totals_table(const Comparison& comparison) {
  return declare_table<ComparedTotal>(
      {"diff_totals", "It compares the two runs as wholes, if both hold the same work.", {"total"}},
      {COLUMN(total, row.name,
              "It is `kernel_time`, the sum over all launches; `span`, the time from a GPU's "
              "first work to its last without start-up; or `step`, the median of a Python "
              "program's steps."),
       COLUMN(old_ns, row.old_ns, "The old profile has this time."),
       COLUMN(new_ns, row.new_ns, "The new profile has this time."),
       COLUMN(change_pct, row.change_pct(), "It grew by this much."),
       COLUMN(noise_pct, row.noise_pct(), "A smaller change may be chance.")},
      [&comparison](auto add) { add.all(comparison.totals); });
}

Table diff_kernels_table(const Comparison& comparison) {
  return declare_table<ComparedKernel>(
      {"diff_kernels", "It has a row for each kernel of either profile.", {"kernel"}},
      {COLUMN(kernel, row.name(), "The kernel has this name, in the new profile if it is there."),
       COLUMN_IF(old_kernel, row.before, row.before->name, "It has this name in the old profile."),
       COLUMN(status,
              !row.before  ? "new"
              : !row.after ? "gone"
                           : "both",
              "It is `new`, `gone`, or in `both` profiles."),
       COLUMN(old_launches, row.before ? row.before->launches : 0,
              "The old profile has this many launches."),
       COLUMN(new_launches, row.after ? row.after->launches : 0,
              "The new profile has this many launches."),
       COLUMN_IF(old_mean_ns, row.before, row.before->mean_ns,
                 "An old launch took this long on average."),
       COLUMN_IF(new_mean_ns, row.after, row.after->mean_ns,
                 "A new launch took this long on average."),
       COLUMN(change_pct, row.change_pct(), "The mean time grew by this much."),
       COLUMN_IF(old_timing, row.before && row.before->timing != Timing::kNone,
                 kTimingNames[static_cast<size_t>(row.before->timing)],
                 "The old time comes from `timeline`, `traced` calls, `counters` or `ncu`."),
       COLUMN_IF(new_timing, row.after && row.after->timing != Timing::kNone,
                 kTimingNames[static_cast<size_t>(row.after->timing)],
                 "The new time comes from this source."),
       COLUMN_IF(old_verdict, row.before && !row.before->verdict.empty(), row.before->verdict,
                 "The old profile gives this verdict."),
       COLUMN_IF(new_verdict, row.after && !row.after->verdict.empty(), row.after->verdict,
                 "The new profile gives this verdict."),
       COLUMN(noise_pct, row.noise_pct,
              "A smaller change may be chance, or does not matter to the run."),
       COLUMN(guessed, row.is_guessed,
              "It is true if the two kernels have different names, and were paired because they "
              "are alike.")},
      [&comparison](auto add) { add.all(comparison.kernels); });
}

Table diff_metrics_table(const Comparison& comparison) {
  return declare_table<OfKernel<ComparedMetric>>(
      {"diff_metrics",
       "It has a row for each metric that both profiles have of a kernel.",
       {"kernel", "metric"}},
      {kKernelColumn,
       COLUMN(metric, row->name,
              "This is a counter, a figure of the verdict such as `verdict.dram_pct`, or a stall's "
              "share such as `samples.wait_pct`."),
       COLUMN(old, row->before, "The old profile has this value."),
       COLUMN(new, row->after, "The new profile has this value."),
       COLUMN(change_pct, percent_change(row->before, row->after),
              "It grew by this much. It is unknown if the value grew from 0."),
       COLUMN(label, row->label(), "This is the metric's name in words."),
       COLUMN(rank, row->rank,
              "It has this place among the kernel's metrics, from 1 for the one that moved most.")},
      [&comparison](auto add) {
        for (const ComparedKernel& pair : comparison.kernels) {
          for (const ComparedMetric& metric : pair.metrics()) add({pair.name(), metric});
        }
      });
}

struct ComparedNodeRow : ComparedNode {
  std::string_view kernel;
  uint64_t number;
  const std::vector<uint64_t>& ancestors;
};

Table diff_tree_table(const Comparison& comparison) {
  return declare_table<ComparedNodeRow>(
      {"diff_tree",
       "It has a row for each calling context of a kernel that was traced in both profiles. Its "
       "figures are for one launch on average.",
       {"kernel", "node"}},
      {kKernelColumn,
       COLUMN(node, row.number, "The calling context has this number in its kernel."),
       COLUMN_IF(parent, !row.ancestors.empty(), row.ancestors.back(),
                 "This is the caller's `node`."),
       COLUMN(depth, row.depth, "It lies this many calls below the kernel."),
       COLUMN(function, row.function,
              "The function has this name, in the new profile if it is there."),
       COLUMN_IF(old_calls, row.sides[0], row.sides[0]->calls,
                 "Threads made this many calls in the old profile."),
       COLUMN_IF(new_calls, row.sides[1], row.sides[1]->calls,
                 "They made this many in the new one."),
       COLUMN_IF(old_inclusive_warp_ns, row.sides[0], row.sides[0]->inclusive_warp_ns,
                 "Warps ran this code and its callees for this long in the old profile."),
       COLUMN_IF(new_inclusive_warp_ns, row.sides[1], row.sides[1]->inclusive_warp_ns,
                 "They did for this long in the new one."),
       COLUMN_IF(change_pct, row.sides[0] && row.sides[1],
                 percent_change(row.sides[0]->inclusive_warp_ns, row.sides[1]->inclusive_warp_ns),
                 "That time grew by this much."),
       COLUMN_IF(old_exclusive_warp_ns, row.sides[0], row.sides[0]->exclusive_warp_ns,
                 "Warps ran this code itself for this long in the old profile."),
       COLUMN_IF(new_exclusive_warp_ns, row.sides[1], row.sides[1]->exclusive_warp_ns,
                 "They did for this long in the new one."),
       COLUMN_IF(old_mean_active_lanes, row.sides[0], row.sides[0]->mean_active_lanes(),
                 "This many of 32 lanes were active in the old profile, on average.")
           .in("lanes"),
       COLUMN_IF(new_mean_active_lanes, row.sides[1], row.sides[1]->mean_active_lanes(),
                 "This many were active in the new one.")
           .in("lanes"),
       COLUMN_IF(old_function, row.sides[0], row.old_function,
                 "It has this name in the old profile.")},
      [&comparison](auto add) {
        for (const ComparedKernel& pair : comparison.kernels) {
          std::vector<uint64_t> path;
          for (uint64_t number = 0; number < pair.tree.size(); path.push_back(number++)) {
            path.resize(pair.tree[number].depth);
            add({pair.tree[number], pair.name(), number, path});
          }
        }
      });
}

Table diff_operators_table(const Comparison& comparison) {
  return declare_table<ComparedOperator>(
      {"diff_operators",
       "It has a row for each operator of two Python programs. Its times are the medians of their "
       "steps if `diff_totals` has a `step`, and otherwise those of the whole runs.",
       {"operator"}},
      {COLUMN(operator, row.name, "The operator has this name."),
       COLUMN(old_ns, row.old_ns, "Its work took this long in the old profile."),
       COLUMN(new_ns, row.new_ns, "It took this long in the new one."),
       COLUMN(change_pct, percent_change(row.old_ns, row.new_ns),
              "It grew by this much. It is unknown for a new operator.")},
      [&comparison](auto add) { add.all(comparison.operators); });
}

}  // namespace

std::vector<Table> Comparison::tables() const {
  return {diff_totals_table(*this), diff_kernels_table(*this), diff_metrics_table(*this),
          diff_tree_table(*this), diff_operators_table(*this)};
}

}  // namespace warpglass::analysis
