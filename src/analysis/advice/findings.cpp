#include "analysis/advice/findings.h"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/calls/long_case.h"
#include "analysis/counters/waves.h"
#include "analysis/kernel_labels.h"
#include "analysis/wording.h"
#include "base/names.h"

namespace warpglass::analysis {
namespace {

// A loss below this share of a kernel's lane time is not worth a reader's attention.
constexpr double kNotableShare = 0.10;
// Nor is a kernel below this share of all kernels' time.
constexpr double kNotableKernel = 0.01;
// Every launch takes some microseconds to fill the GPU and to drain.
constexpr double kNotableTailNs = 10'000;

using Findings = std::vector<Finding>;

void add_path_wait(const KernelAnalysis& kernel, double share, Findings& findings) {
  Finding finding{"path_wait", kernel.name, "", share};
  finding.text = fmt::format(
      "In {}, {} of the lane time goes to lanes that wait while others of their warp take another "
      "path (imbalance within an iteration).",
      short_name(kernel.name), percent_text(share));
  if (const TreeRow* const node = find_long_case(kernel.tree).node) {
    const std::string site = source_text(node->call_site->source);
    finding.function = node->function->name;
    finding.source = node->call_site->source;
    finding.text += fmt::format(
        " The long case is {}{}: it takes {} of the warps' time, with {:.1f} of 32 lanes in each "
        "call. Try holding back the lanes that need it until more of the warp does, or grouping "
        "tasks by the path they take.",
        short_name(node->function->name), site.empty() ? "" : ", called at " + site,
        percent_text(*ratio(node->inclusive_warp_ns, kernel.tree[0].inclusive_warp_ns)),
        *node->lanes_per_call());
  } else {
    finding.text += " Try grouping tasks by the path they take.";
  }
  findings.push_back(std::move(finding));
}

void add_warp_findings(const KernelAnalysis& kernel, Findings& findings) {
  if (!kernel.lanes.shares) return;
  const WarpShares& shares = *kernel.lanes.shares;
  const std::string name = short_name(kernel.name);
  // The library leaves lanes without a task on purpose, where a full warp would be slower.
  const bool is_unbalanced = !kernel.balance.uses_library;
  if (is_unbalanced && shares.path_wait >= kNotableShare) {
    add_path_wait(kernel, shares.path_wait, findings);
  }
  if (is_unbalanced && shares.finished_early >= kNotableShare) {
    findings.push_back(
        {"finished_early", kernel.name, "", shares.finished_early,
         fmt::format("In {}, {} of the lane time goes to threads that finished before their warp "
                     "(imbalance between tasks). Try letting a finished thread take another task "
                     "from a queue, or putting tasks of like length in one warp.",
                     name, percent_text(shares.finished_early))});
  }
  if (shares.never_launched >= kNotableShare) {
    findings.push_back(
        {"partial_warps", kernel.name, "", shares.never_launched,
         fmt::format("In {}, {} of the lane time goes to lanes that were never launched, because "
                     "a block does not fill its last warp. Make the block size a multiple of 32.",
                     name, percent_text(shares.never_launched))});
  }
}

bool has_small_grid(const profile::ScheduledLaunch& launch) {
  const auto blocks = static_cast<double>(launch.launch.shape->blocks());
  return blocks <= (1 - kNotableShare) * launch.sm_count;
}

// The launch that shows why a kernel's SMs stand idle: the idlest of those with too small a grid if
// they cause most of the idle time, and otherwise the idlest of the rest.
const profile::ScheduledLaunch& idlest_launch(const std::vector<profile::ScheduledLaunch>& all) {
  double small_grid_lead_ns = 0;
  for (const profile::ScheduledLaunch& launch : all) {
    small_grid_lead_ns += has_small_grid(launch) ? launch.mean_idle_ns : -launch.mean_idle_ns;
  }
  return *std::ranges::max_element(all, {}, [&](const profile::ScheduledLaunch& launch) {
    return std::pair(has_small_grid(launch) == (small_grid_lead_ns > 0), launch.mean_idle_ns);
  });
}

void add_idle_sms(const KernelAnalysis& kernel, Findings& findings) {
  const double share = kernel.lanes.sm_idle.value_or(0);
  if (share < kNotableShare) return;
  const profile::ScheduledLaunch& example = idlest_launch(kernel.totals->longest);
  const uint64_t duration_ns = example.launch.duration_ns();
  const std::vector<profile::Wave> waves = waves_from_start(example);
  const auto add = [&](std::string_view kind, const std::string& cause) {
    findings.push_back({kind, kernel.name, "", share,
                        fmt::format("In {}, SMs stand idle for {} of the time. {}",
                                    short_name(kernel.name), percent_text(share), cause)});
  };
  const bool is_only = kernel.totals->launches == 1;
  const std::string subject =
      is_only ? "The launch" : fmt::format("Launch {}, for one,", example.launch.number);
  if (has_small_grid(example)) {
    add("small_grid",
        fmt::format("The grid is too small{}: {} for {} SMs. Try more and smaller blocks, more "
                    "work in a launch, or several streams at once.",
                    is_only ? "" : fmt::format(" in launches such as {}", example.launch.number),
                    counted(example.launch.shape->blocks(), "block"), example.sm_count));
  } else if (example.mean_idle_ns < kNotableTailNs) {
    return;
  } else if (waves.size() > 1 && 2 * waves.back().blocks <= waves.front().blocks &&
             waves.back().last_end_ns == duration_ns) {
    add("late_wave",
        fmt::format("{} ends with a late wave: wave {} has only {}, against {} in the first, and "
                    "starts {} into {}. Try a grid that fills whole waves, or smaller blocks.",
                    subject, waves.back().number, counted(waves.back().blocks, "block"),
                    count_text(waves.front().blocks), duration_text(waves.back().first_start_ns),
                    duration_text(duration_ns)));
  } else {
    add("tail", fmt::format("{} takes {}, and the average SM has nothing left to run for the last "
                            "{}. Try starting the longest tasks first, or splitting them.",
                            subject, duration_text(duration_ns),
                            duration_text(static_cast<uint64_t>(example.mean_idle_ns))));
  }
}

void add_remarks(const KernelAnalysis& kernel, bool has_losses, Findings& remarks) {
  if (kernel.balance.cure != Cure::kNone) {
    const bool regroups = kernel.balance.cure == Cure::kRegrouping;
    remarks.push_back({"balance", kernel.name, regroups ? kernel.balance.long_case : "",
                       std::nullopt, advice_text(kernel.name, kernel.balance)});
    const TreeRow* const long_case = regroups ? find_long_case(kernel.tree).node : nullptr;
    if (long_case != nullptr) remarks.back().source = long_case->call_site->source;
  }
  if (kernel.balance.uses_library) {
    remarks.push_back(
        {"balanced", kernel.name, "", std::nullopt,
         fmt::format("{} already uses warpglass/balance.cuh. Its lanes that have no task count as "
                     "waiting, so judge it by its time.",
                     short_name(kernel.name))});
  } else if (!kernel.makes_calls()) {
    if (is_library_kernel(kernel.name)) return;
    remarks.push_back({"no_calls", kernel.name, "", std::nullopt,
                       fmt::format("{} calls no device function, so divergence inside it cannot be "
                                   "seen. If its functions were inlined, build with -lineinfo, "
                                   "name small ones with --function, or mark them __noinline__.",
                                   short_name(kernel.name))});
  } else if (!has_losses && kernel.balance.cure == Cure::kNone && kernel.lanes.mean_active_lanes &&
             kernel.totals->incomplete_launches == 0) {
    remarks.push_back({"no_large_loss", kernel.name, "", std::nullopt,
                       fmt::format("{} shows no large loss: {:.1f} of 32 lanes are active, as far "
                                   "as its calls show.",
                                   short_name(kernel.name), *kernel.lanes.mean_active_lanes)});
  }
}

}  // namespace

std::vector<Finding> find_findings(const std::vector<KernelAnalysis>& kernels) {
  uint64_t all_ns = 0;
  for (const KernelAnalysis& kernel : kernels) all_ns += kernel.totals->duration_ns;

  std::multimap<double, Finding, std::greater<>> by_cost;
  Findings remarks;
  for (const KernelAnalysis& kernel : kernels) {
    const double weight = ratio(kernel.totals->duration_ns, all_ns).value_or(1);
    if (kernel.tree.empty() || (weight < kNotableKernel && &kernel != kernels.data())) continue;
    Findings losses;
    if (!kernel.has_phases) add_warp_findings(kernel, losses);
    add_idle_sms(kernel, losses);
    if (!kernel.has_phases) add_remarks(kernel, !losses.empty(), remarks);
    for (const Finding& loss : losses) by_cost.emplace(weight * *loss.share, loss);
  }
  Findings findings;
  for (const auto& [cost, finding] : by_cost) findings.push_back(finding);
  findings.insert(findings.end(), remarks.begin(), remarks.end());
  return findings;
}

}  // namespace warpglass::analysis
