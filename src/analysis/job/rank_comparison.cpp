#include "analysis/job/rank_comparison.h"

#include <fmt/format.h>

#include "analysis/job/communication.h"
#include "analysis/job/job_sums.h"
#include "analysis/timeline/summary.h"
#include "analysis/wording.h"
#include "base/names.h"

namespace warpglass::analysis::job {
namespace {

using python::StepOverRanks, timeline::Process, timeline::RankTimes, timeline::Times;

constexpr uint64_t kLeastRankCostNs = 1'000'000;

class SlowRank {
 public:
  SlowRank(const TimelineSummary& summary, const timeline::Totals& totals,
           const std::vector<StepOverRanks>& steps)
      : summary_(summary), steps_(steps) {
    for (const timeline::KernelTotal& kernel : totals.kernels) {
      if (is_communication_kernel(summary.model.names[kernel.name])) continue;
      kernels_.push_back(&kernel);
      for (const RankTimes& rank : kernel.ranks) {
        if (rank.process->rank)
          ranks_.try_emplace(*rank.process->rank, RankTimes{rank.process})
              .first->second.times.add(rank.times);
      }
    }
    for (const auto& [number, rank] : ranks_) {
      if (rank.times.total_ns > all_.max_ns) slowest_ = rank.process;
      all_.add(rank.times.total_ns);
    }
    excess_ns_ = all_.max_ns - std::min(all_.mean_ns(), all_.max_ns);
  }

  [[nodiscard]] std::optional<Finding> finding() const {
    constexpr double kLeastShare = 0.05;
    const timeline::GpuUses& uses = summary_.uses;
    const auto gpus = std::ranges::count_if(uses.gpus, &timeline::GpuUse::processes);
    // Ranks that take turns on a GPU stretch each other's kernels by chance.
    const double least_excess = uses.all.processes > 1 ? 0.5 : 0.2;
    const double share = std::min(ratio(excess_ns_ * gpus, uses.all.steady_ns()).value_or(0), 1.0);
    if (all_.count < 2 || excess_ns_ < kLeastRankCostNs || share < kLeastShare ||
        ratio(excess_ns_, all_.mean_ns()).value_or(0) < least_excess)
      return std::nullopt;
    const StepOverRanks* const step = worst_step();
    const std::string host = host_text();
    return Finding{
        "slow_rank",
        "",
        "",
        share,
        fmt::format(
            "The kernels of {} take {}, against {} on the average rank and {} on the quickest.{}{} "
            "Ranks that exchange data wait for it. {}",
            label_of(*slowest_), duration_text(all_.max_ns), duration_text(all_.mean_ns()),
            duration_text(all_.min_ns), kernel_text(),
            step != nullptr ? fmt::format(" Half of the difference or more is in step {}.",
                                          step - steps_.data())
                            : "",
            host.empty()
                ? "Try sharing the work more evenly; if it is even, look at that rank's GPU."
                : host),
        step != nullptr ? Moment{slowest_->file, step->slowest.start_ns, step->slowest.end_ns}
                        : Moment{slowest_->file, slowest_->start_ns, slowest_->end_ns},
        {},
        Saving{share * static_cast<double>(uses.all.steady_ns())}};
  }

 private:
  [[nodiscard]] std::string kernel_text() const {
    const timeline::KernelTotal* worst = nullptr;
    uint64_t worst_ns = 0;
    for (const timeline::KernelTotal* kernel : kernels_) {
      const auto own = std::ranges::find(kernel->ranks, slowest_->rank,
                                         [](const RankTimes& rank) { return rank.process->rank; });
      const uint64_t mean_ns = kernel->times.total_ns / all_.count;
      if (own == kernel->ranks.end() || own->times.total_ns <= mean_ns + worst_ns) continue;
      worst = kernel;
      worst_ns = own->times.total_ns - mean_ns;
    }
    if (worst == nullptr || kernels_.size() == 1) return "";
    return fmt::format(" It loses most in {}: {} more than the average.",
                       summary_.labels.label(summary_.model.names[worst->name]),
                       duration_text(worst_ns));
  }

  [[nodiscard]] const StepOverRanks* worst_step() const {
    const auto found = std::ranges::find_if(steps_, [&](const StepOverRanks& step) {
      return step.slowest.process->rank == slowest_->rank &&
             2 * (step.work.max_ns - step.work.mean_ns()) >= excess_ns_;
    });
    return steps_.size() > 2 && found != steps_.end() ? &*found : nullptr;
  }

  // Where all ranks of its host are slow, and no others are.
  [[nodiscard]] std::string host_text() const {
    size_t on_host = 0;
    for (const auto& [number, rank] : ranks_) {
      const bool is_slow = rank.times.total_ns > all_.mean_ns() + excess_ns_ / 2;
      if (is_slow != (rank.process->host == slowest_->host)) return "";
      on_host += is_slow ? 1 : 0;
    }
    if (on_host < 2) return "";
    return fmt::format(
        "All {} ranks of that host are slow, and no others: look at its clocks, its cooling and "
        "what else runs there.",
        on_host);
  }

  const TimelineSummary& summary_;
  const std::vector<StepOverRanks>& steps_;
  std::vector<const timeline::KernelTotal*> kernels_;  // that compute
  std::map<uint32_t, RankTimes> ranks_;
  Times all_;
  const Process* slowest_ = nullptr;
  uint64_t excess_ns_ = 0;
};

}  // namespace

std::vector<Finding> compare_ranks(const Report& report) {
  const auto& summary = report.part<TimelineSummary>();
  // The summary's own list lacks the kernels that --kernel leaves out.
  const timeline::Totals totals = timeline::totals_of(report.job().sums.totals, summary.model);
  std::vector<Finding> findings = communication_findings(report);
  if (auto slow = SlowRank(summary, totals, report.job().sums.steps.over_ranks).finding()) {
    // It explains why a rank comes late.
    std::erase_if(findings, [](const Finding& finding) { return finding.kind == "late_rank"; });
    findings.insert(findings.begin(), std::move(*slow));
  }
  return findings;
}

}  // namespace warpglass::analysis::job
