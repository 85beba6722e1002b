#include "analysis/advice/changes.h"

#include <fmt/format.h>

#include <set>

#include "analysis/calls/long_case.h"
#include "analysis/probes/probe_cures.h"
#include "analysis/probes/probe_report.h"
#include "analysis/timeline/summary.h"
#include "analysis/timeline/transfers.h"

namespace warpglass::analysis {
namespace {

// The counters' view of the lanes that a trace finds waiting.
constexpr std::string_view kIdleLanes = "divergence";

double saved_share(std::optional<double> gain) { return 1 - 1 / std::max(gain.value_or(1), 1.0); }

std::string with_spaces(std::string_view name) {
  std::string words(name);
  std::ranges::replace(words, '_', ' ');
  return words;
}

Change balancing_change(const KernelAnalysis& kernel) {
  const BalanceAdvice& advice = kernel.balance;
  const bool regroups = advice.cure == Cure::kRegrouping;
  const TreeRow* const long_case = regroups ? find_long_case(kernel.tree).node : nullptr;
  return {.kernel = kernel.name,
          .name = "lane imbalance",
          .gain = regroups ? advice.regrouping : advice.compaction,
          .source = long_case != nullptr ? long_case->call_site->source
                                         : kernel.tree[0].function->definition,
          .text = fmt::format("Only {:.1f} of 32 lanes are active. {}",
                              kernel.lanes.mean_active_lanes.value_or(0),
                              advice_text(kernel.name, advice))};
}

// The timeline has all launches, and at their own speed. No cure shortens a wait for page faults.
std::map<std::string_view, double> kernel_times(const Report& report) {
  std::map<std::string_view, double> times;
  const auto& summary = report.part<TimelineSummary>();
  for (const timeline::KernelTotal& kernel : summary.totals.kernels) {
    times.emplace(summary.model.names[kernel.name], kernel.times.total_ns);
  }
  if (const timeline::Paging paging = timeline::find_paging(summary.model);
      paging.worst_kernel != 0) {
    double& ns = times[summary.model.names[paging.worst_kernel]];
    ns -= std::min<double>(ns, paging.worst_kernel_ns);
  }
  std::map<std::string_view, double> measured;
  for (const Configuration& configuration : report.configurations.list) {
    measured[configuration.mean.kernel] += configuration.total_ns.value_or(0);
  }
  times.merge(measured);
  for (const auto& kernel : report.kernels) times.emplace(kernel.name, kernel.totals->duration_ns);
  return times;
}

}  // namespace

const Diagnosis* leading_diagnosis(const Report& report, std::string_view kernel) {
  const auto found = std::ranges::find_if(report.diagnoses, [&](const Diagnosis& diagnosis) {
    return diagnosis.configuration->mean.kernel == kernel && diagnosis.verdict != kNoVerdict;
  });
  return found != report.diagnoses.end() ? &*found : nullptr;
}

std::vector<Change> suggest_changes(const Report& report) {
  std::vector<Change> changes;
  std::set<std::pair<std::string_view, std::string_view>> said;
  for (const KernelAnalysis& kernel : report.kernels) {
    if (kernel.balance.cure == Cure::kNone) continue;
    Change& change = changes.emplace_back(balancing_change(kernel));
    said.emplace(kernel.name, kIdleLanes);
    const Diagnosis* const diagnosis = leading_diagnosis(report, kernel.name);
    if (diagnosis == nullptr) continue;
    for (const Remedy& cure : diagnosis->cures) {
      if (cure.name == kIdleLanes && cure.gain > change.gain) change.greatest_gain = cure.gain;
    }
  }
  for (const Diagnosis& diagnosis : report.diagnoses) {
    const std::string_view kernel = diagnosis.configuration->mean.kernel;
    for (const Remedy& cure : diagnosis.cures) {
      if (!said.emplace(kernel, cure.name).second) continue;
      changes.push_back({kernel, with_spaces(cure.name), cure.gain, 0,
                         cure.line ? cure.line->source : binary::SourceLine(),
                         cure.evidence + " " + cure.advice});
    }
  }
  for (Finding& cure : find_probe_cures(report.part<ProbeReport>().sums())) {
    changes.push_back(
        {cure.kernel, with_spaces(cure.kind), {}, 0, cure.source, std::move(cure.text)});
  }
  std::map<std::string_view, double> times = kernel_times(report);
  for (Change& change : changes) {
    change.saved_ns = times[change.kernel] * saved_share(change.gain);
  }
  // The counters' estimates all suppose that a waste goes wholly, so like is ranked with like.
  std::ranges::stable_sort(changes, std::greater(), [&](const Change& change) {
    return times[change.kernel] * saved_share(std::max(change.gain, change.greatest_gain));
  });
  return changes;
}

}  // namespace warpglass::analysis
