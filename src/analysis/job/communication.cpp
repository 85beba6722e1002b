#include "analysis/job/communication.h"

#include <fmt/format.h>

#include "analysis/job/job_sums.h"
#include "analysis/timeline/summary.h"
#include "analysis/wording.h"

namespace warpglass::analysis::job {
namespace {

using timeline::GapCause, timeline::RankActivity;

// Empty if that much of the GPUs' time is too little for a finding.
std::optional<double> share_that_matters(uint64_t ns, const TimelineSummary& summary) {
  constexpr uint64_t kLeastCostNs = 1'000'000;
  constexpr double kLeastShare = 0.10;
  const double share = std::min(ratio(ns, summary.uses.all.steady_ns()).value_or(0), 1.0);
  return ns >= kLeastCostNs && share >= kLeastShare ? std::optional(share) : std::nullopt;
}

// The other ranks' communication includes their wait for the slowest, so the least exposed time is
// what the exchange itself costs.
std::optional<Finding> find_exposed_kernels(const TimelineSummary& summary,
                                            const std::vector<RankActivity>& activities) {
  const RankActivity* least = nullptr;
  timeline::Times exposed;
  uint64_t communicating_ns = 0;
  uint64_t gpus = 0;
  for (const RankActivity& activity : activities) {
    if (activity.exchange_kernels_ns == 0) continue;
    const uint64_t exposed_ns = activity.exposed_kernels_ns / activity.gpus;
    if (least == nullptr || exposed_ns < exposed.min_ns) least = &activity;
    exposed.add(exposed_ns);
    communicating_ns += activity.exchange_kernels_ns / activity.gpus;
    gpus += activity.gpus;
  }
  const std::optional<double> share = share_that_matters(exposed.min_ns * gpus, summary);
  // Where ranks take turns on a GPU, one's communication may be another's time to compute.
  if (exposed.count < 2 || !share || summary.uses.all.processes > 1) return std::nullopt;
  const timeline::Instance& longest = least->longest_exposed;
  return Finding{
      "exposed_communication",
      "",
      "",
      share,
      fmt::format(
          "Every rank communicates for at least {} with nothing to compute, which is {} of the "
          "time. The average rank does so for {}, with its waits for the others; computation hides "
          "{} of all communication. Try starting each exchange earlier, on a stream of its own, or "
          "sending less.",
          duration_text(exposed.min_ns), percent_text(*share), duration_text(exposed.mean_ns()),
          percent_text(1 - ratio(exposed.total_ns, communicating_ns).value_or(1))),
      Moment{longest.process->file, longest.start_ns, longest.end_ns},
      {},
      Saving{static_cast<double>(exposed.min_ns * gpus), true}};
}

// Divides the time that GPUs stand idle in MPI into waiting for a late rank, and the exchange.
class MpiGaps {
 public:
  explicit MpiGaps(const Report& report)
      : summary_(report.part<TimelineSummary>()),
        activities_(report.job().sums.activities),
        collectives_(collectives_of(report)) {
    for (const timeline::GpuUse& use : summary_.uses.gpus) {
      if (use.processes != 0) idle_.add(use.idle(GapCause::kMpi));
    }
    for (const auto& [name, gaps] : summary_.uses.mpi_gaps) {
      const std::string& function = summary_.model.names[name];
      const uint64_t ns = gaps.times.total_ns;
      const std::optional<uint64_t> exchange_ns = exchange_in(function);
      const uint64_t late_ns = ns - std::min(exchange_ns.value_or(ns), ns);
      late_ns_ += late_ns;
      most_late_ = std::max(most_late_, {late_ns, function, &gaps});
      most_exchange_ = std::max(most_exchange_, {ns - late_ns, function, &gaps});
      most_idle_ = std::max(most_idle_, {ns, function, &gaps});
    }
    // In any function, a GPU that is idle for longer than another has waited for it.
    const uint64_t uneven_ns = idle_.total_ns - idle_.min_ns * idle_.count;
    if (uneven_ns > 2 * late_ns_) most_late_ = most_idle_;
    late_ns_ = std::max(late_ns_, uneven_ns);
  }

  [[nodiscard]] std::optional<Finding> late_rank() const {
    return finding("late_rank", late_ns_, most_late_, "while their ranks wait for another",
                   awaited_text());
  }

  [[nodiscard]] std::optional<Finding> exposed_exchange() const {
    const bool leaves_out_waits = exchange_in(most_exchange_.function).has_value();
    return finding("exposed_communication", idle_.total_ns - late_ns_, most_exchange_,
                   leaves_out_waits ? "while their ranks exchange data"
                                    : "while their ranks exchange data or wait for others",
                   "Try starting the exchange with a non-blocking call and launching work before "
                   "you wait for it, or sending less.");
  }

 private:
  struct Part {
    uint64_t ns = 0;
    std::string_view function;
    const timeline::GapGroup* gaps = nullptr;

    auto operator<=>(const Part&) const = default;
  };

  // Over all GPUs, from the coming of the last rank. Empty unless all its calls can be compared.
  [[nodiscard]] std::optional<uint64_t> exchange_in(std::string_view function) const {
    std::optional<uint64_t> ns;
    for (const CollectiveRow& each : collectives_) {
      if (each.function != function) continue;
      if (!each.waits) return std::nullopt;
      ns = ns.value_or(0) + each.waits->exchange_ns;
    }
    if (!ns || activities_.empty()) return std::nullopt;
    return *ns / activities_.size() * idle_.count;
  }

  [[nodiscard]] std::string awaited_text() const {
    constexpr double kUsually = 0.75;
    const auto collective =
        std::ranges::find(collectives_, most_late_.function, &CollectiveRow::function);
    const timeline::Process* awaited = nullptr;
    std::string reason = "spends the least time in MPI";
    if (collective != collectives_.end() && collective->waits) {
      if (collective->waits->awaited_share < kUsually) {
        return "The last rank differs from call to call. Try sharing the work of each step more "
               "evenly, or synchronising less often.";
      }
      awaited = collective->waits->awaited;
      reason = fmt::format("causes about {} of the waiting",
                           percent_text(collective->waits->awaited_share));
    } else if (!activities_.empty()) {
      awaited = std::ranges::min(activities_, {}, &RankActivity::communicating_ns).process;
    }
    if (awaited == nullptr) return "";
    return fmt::format(
        "They wait for {}, which {}. Try giving it less work{}.", label_of(*awaited), reason,
        awaited->rank ? fmt::format("; `report --rank {}` shows what it does", *awaited->rank)
                      : "");
  }

  [[nodiscard]] std::optional<Finding> finding(const char* kind, uint64_t ns, const Part& most,
                                               const char* when, const std::string& advice) const {
    const std::optional<double> share = share_that_matters(ns, summary_);
    if (!share || most.gaps == nullptr) return std::nullopt;
    const timeline::Gap& longest = most.gaps->longest;
    return Finding{
        kind,
        "",
        "",
        share,
        fmt::format("The GPUs stand idle for {} of the time ({}{}) {}, most of all in {}. {}",
                    percent_text(*share), duration_text(ns),
                    idle_.count > 1 ? " over all GPUs" : "", when,
                    shortened(printable(most.function), 40), advice),
        Moment{longest.process->file, longest.start_ns, longest.end_ns},
        {summary_.model.names[longest.doing.line.file], longest.doing.line.line},
        Saving{static_cast<double>(ns), true}};
  }

  const TimelineSummary& summary_;
  const std::vector<RankActivity>& activities_;
  std::vector<CollectiveRow> collectives_;
  timeline::Times idle_;  // of each GPU
  uint64_t late_ns_ = 0;
  Part most_late_;
  Part most_exchange_;
  Part most_idle_;
};

bool has_all_ranks(const Report& report) {
  std::set<uint32_t> ranks;
  uint32_t in_job = 0;
  for (const timeline::Process& process : report.part<TimelineSummary>().model.processes) {
    if (!process.rank || process.file == timeline::kNone) continue;
    ranks.insert(*process.rank);
    in_job = std::max(in_job, report.profile.processes[process.file].description.ranks);
  }
  return ranks.size() == in_job && in_job != 0;
}

}  // namespace

std::string label_of(const timeline::Process& process) {
  return shortened(printable(process.label()), 40);
}

std::vector<CollectiveRow> collectives_of(const Report& report) {
  const auto& names = report.part<TimelineSummary>().model.names;
  const bool is_whole = has_all_ranks(report);
  std::vector<CollectiveRow> rows;
  for (const auto& [key, collective] : report.job().sums.collectives.all) {
    rows.push_back({collective, names[key.first], names[key.second], names[collective.library],
                    waits_in(collective, names[key.first], is_whole)});
  }
  std::ranges::sort(rows, {}, [](const CollectiveRow& row) {
    return std::tuple(~(row.total_ns / row.recorded_members), row.function, row.group);
  });
  return rows;
}

std::vector<Finding> communication_findings(const Report& report) {
  const auto& summary = report.part<TimelineSummary>();
  if (!summary.has_every_kernel) return {};
  const MpiGaps gaps(report);
  std::optional<Finding> exposed = gaps.exposed_exchange();
  if (auto in_kernels = find_exposed_kernels(summary, report.job().sums.activities)) {
    if (!exposed || in_kernels->share > exposed->share) exposed = std::move(in_kernels);
  }
  std::vector<Finding> findings;
  for (const std::optional<Finding>& finding : {gaps.late_rank(), exposed}) {
    if (finding) findings.push_back(*finding);
  }
  return findings;
}

}  // namespace warpglass::analysis::job
