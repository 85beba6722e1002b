#include "analysis/compare/comparison_totals.h"

#include <algorithm>
#include <cmath>

#include "analysis/compare/comparison_noise.h"
#include "analysis/timeline/summary.h"

namespace warpglass::analysis {
namespace {

// kNone if no kernel has a time.
Timing timing_of(const std::vector<ComparedKernel>& kernels,
                 std::optional<KernelSummary> ComparedKernel::*side) {
  Timing best = Timing::kNone;
  for (const ComparedKernel& pair : kernels) {
    if (pair.*side) best = std::max(best, (pair.*side)->timing);
  }
  return best;
}

format::Selection first_selection(const Report& report) {
  const auto& processes = report.profile.processes;
  return processes.empty() ? format::Selection() : processes[0].description.selection;
}

// A stretch of time holds more launches of a faster program. The profile does not say whether
// --duration or cudaProfilerStop ended it, but only the first gives two runs the same length.
bool is_cut_by_clock(const Report& old_report, const Report& new_report) {
  constexpr double kSameLengthPct = 2;
  const auto& before = old_report.part<TimelineSummary>().model.processes;
  const auto& after = new_report.part<TimelineSummary>().model.processes;
  if (before.empty() || after.empty() || !first_selection(old_report).from_start) return false;
  if (before[0].cut_at_start || after[0].cut_at_start) return true;
  const auto length = [](const timeline::Process& process) {
    return static_cast<double>(process.end_ns - process.start_ns);
  };
  return before[0].cut_at_end && after[0].cut_at_end &&
         std::abs(percent_change(length(before[0]), length(after[0])).value_or(0)) < kSameLengthPct;
}

ComparedTotal kernel_time(const std::vector<ComparedKernel>& kernels) {
  ComparedTotal total{"kernel_time", "time of all kernels"};
  double variance = 0;
  for (const ComparedKernel& pair : kernels) {
    if (pair.before && pair.after && !pair.change_pct()) continue;
    if (pair.before) total.old_ns += pair.before->total_ns();
    if (!pair.after) continue;
    total.new_ns += pair.after->total_ns();
    variance += std::pow(pair.chance_ns, 2) +
                static_cast<double>(pair.after->launches) * std::pow(kLaunchNoiseNs, 2);
  }
  total.noise_ns = std::sqrt(variance);
  return total;
}

// The run lasts as long as it does on its slowest GPU.
const timeline::GpuUse& longest_use(const TimelineSummary& summary) {
  return *std::ranges::max_element(summary.uses.gpus, {}, &timeline::GpuUse::steady_ns);
}

// An allocation or the scheduler can hold the host up once, in one run and not in the next.
double one_stall_ns(const TimelineSummary& summary) {
  constexpr uint64_t kLongestStallNs = 100'000'000;
  uint64_t longest_ns = 0;
  for (const timeline::Gap& gap : summary.uses.long_gaps) {
    if (gap.cause != timeline::GapCause::kStartUp && gap.cause != timeline::GapCause::kRecording)
      longest_ns = std::max(longest_ns, gap.duration_ns());
  }
  return static_cast<double>(std::min(longest_ns, kLongestStallNs));
}

ComparedTotal span(const TimelineSummary& before, const TimelineSummary& after,
                   double kernel_noise_ns) {
  const timeline::GpuUse& old_use = longest_use(before);
  const timeline::GpuUse& new_use = longest_use(after);
  const auto old_ns = static_cast<double>(old_use.steady_ns());
  const double idle_ns = old_ns - static_cast<double>(old_use.busy_ns);
  const double share_of_gpu = ratio(new_use.busy_ns, after.uses.all.busy_ns).value_or(1);
  return {"span", "span of the run without start-up", old_ns,
          static_cast<double>(new_use.steady_ns()),
          kernel_noise_ns * share_of_gpu + kHostNoise * idle_ns + one_stall_ns(after)};
}

}  // namespace

void add_totals(const Report& old_report, const Report& new_report, bool of_whole_run,
                Comparison& comparison) {
  const Timing timing = timing_of(comparison.kernels, &ComparedKernel::before);
  if (timing == Timing::kNone || timing != timing_of(comparison.kernels, &ComparedKernel::after))
    return;
  if (first_selection(old_report) != first_selection(new_report)) {
    comparison.notes.emplace_back(
        "The two runs were recorded with different filters, so their totals are not compared.");
    return;
  }
  if (timing == Timing::kTimeline && is_cut_by_clock(old_report, new_report)) {
    comparison.notes.emplace_back(
        "A timeline that --delay or --duration cuts holds more or less work as the program's speed "
        "changes, so the totals are not compared. cudaProfilerStart and cudaProfilerStop, with "
        "--profile-from-start off, choose the same work in each run.");
    return;
  }
  const auto has_whole_graphs = [](const Report& report) {
    return report.part<TimelineSummary>().has_whole_graphs;
  };
  const auto has_nodes = [](const Report& report) {
    return std::ranges::any_of(report.part<TimelineSummary>().totals.graphs,
                               [](const auto& graph) { return !graph.nodes.empty(); });
  };
  if ((has_whole_graphs(old_report) && has_nodes(new_report)) ||
      (has_nodes(old_report) && has_whole_graphs(new_report))) {
    comparison.notes.emplace_back(
        "Only one run was recorded with --graphs whole, so their totals are not compared.");
    return;
  }
  comparison.totals.push_back(kernel_time(comparison.kernels));
  const auto& before = old_report.part<TimelineSummary>();
  const auto& after = new_report.part<TimelineSummary>();
  if (timing == Timing::kTimeline && of_whole_run && before.has_every_kernel &&
      after.has_every_kernel) {
    ComparedTotal& kernels = comparison.totals[0];
    const ComparedTotal run = span(before, after, kernels.noise_ns);
    // Kernels take longer when they overlap or run in a graph, which a shorter run makes up for.
    kernels.noise_ns += std::max(0.0, run.old_ns - run.new_ns - run.noise_ns);
    comparison.totals.push_back(run);
  }
}

}  // namespace warpglass::analysis
