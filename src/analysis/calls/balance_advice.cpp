#include "analysis/calls/balance_advice.h"

#include <fmt/format.h>

#include "analysis/calls/long_case.h"
#include "analysis/kernel_labels.h"
#include "analysis/wording.h"

namespace warpglass::analysis {
namespace {

// A smaller estimate is within the model's error.
constexpr double kNotableSpeedUp = 1.25;
// Cutting a step into cases is more work for the user, so it must add something.
constexpr double kNotableExtra = 1.05;
// The library moves tasks between lanes. It cannot help where these hardly wait.
constexpr double kNotableWait = 0.10;

// The library moves tasks between their steps. Those show as a call that each thread makes several
// times, and in which the warps spend most of their time.
bool is_loop_of_steps(const std::vector<TreeRow>& tree) {
  constexpr double kFewestSteps = 2;
  constexpr double kLeastShare = 0.5;
  uint64_t in_steps_ns = 0;
  uint32_t depth_of_step = UINT32_MAX;
  for (const TreeRow& row : tree) {
    if (row.depth > depth_of_step) continue;
    depth_of_step =
        ratio(row.warp_calls, tree[0].warp_calls) >= kFewestSteps ? row.depth : UINT32_MAX;
    if (depth_of_step == row.depth) in_steps_ns += row.inclusive_warp_ns;
  }
  return !tree.empty() && ratio(in_steps_ns, tree[0].inclusive_warp_ns) >= kLeastShare;
}

}  // namespace

BalanceAdvice advise_balance(std::string_view kernel, const profile::TracedKernel& totals,
                             const std::vector<TreeRow>& tree) {
  // There a thread is no longer a task, as the model takes it to be.
  if (kernel.find("warpglass::Tasks<") != std::string_view::npos) return {.uses_library = true};
  const profile::BalanceTimes& times = totals.balance;
  if (times.compacted_ns() <= 0) return {};

  BalanceAdvice advice{.compaction = times.unbalanced_ns / times.compacted_ns()};
  const profile::LaneTime& lanes = totals.lane_time;
  const uint64_t lane_ns = lanes.warp_ns * profile::kWarpSize;
  const LongCase long_case = find_long_case(tree);
  if (long_case.node != nullptr && ratio(lanes.path_wait_ns, lane_ns) >= kNotableWait) {
    advice.long_case = long_case.node->function->name;
    const TreeRow& node = *long_case.node;
    const double share = ratio(node.inclusive_warp_ns, tree[0].inclusive_warp_ns).value_or(0);
    const auto regrouping = profile::model_regrouping(lanes, {node.calls, node.warp_calls, share});
    advice.regrouping = times.unbalanced_ns / times.regrouped_ns(regrouping);
  }
  if (ratio(lanes.path_wait_ns + lanes.finished_ns, lane_ns) < kNotableWait) return advice;
  if (!is_loop_of_steps(tree)) return advice;
  if (*advice.compaction >= kNotableSpeedUp) advice.cure = Cure::kCompaction;
  if (advice.regrouping >= std::max(kNotableSpeedUp, kNotableExtra * *advice.compaction)) {
    advice.cure = Cure::kRegrouping;
  }
  return advice;
}

std::string advice_text(std::string_view kernel, const BalanceAdvice& advice) {
  if (advice.cure == Cure::kNone) return "";
  std::string text =
      fmt::format("With warpglass/balance.cuh, {} should run about ", short_name(kernel));
  const bool regroups = advice.cure == Cure::kRegrouping;
  const bool compacts = !regroups || advice.compaction >= kNotableExtra;
  if (compacts)
    text += fmt::format("{:.1f} times as fast by compaction", advice.compaction.value_or(1));
  if (regroups) {
    text += fmt::format("{}{:.1f} times {} regrouping, with {} as the long case",
                        compacts ? ", and " : "", advice.regrouping.value_or(1),
                        compacts ? "by also" : "as fast by", short_name(advice.long_case));
  }
  return text + fmt::format(". The recipe is in docs/guides/load-imbalance.md, under \"{}\".",
                            advice.cure == Cure::kRegrouping ? "Regroup" : "Compact");
}

}  // namespace warpglass::analysis
