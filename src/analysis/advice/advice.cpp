#include "analysis/advice/advice.h"

#include <fmt/format.h>

#include "analysis/calls/long_case.h"
#include "analysis/timeline/summary.h"
#include "analysis/timeline/transfers.h"
#include "analysis/wording.h"
#include "base/names.h"

namespace warpglass::analysis {
namespace {

using KernelTimes = std::map<std::string_view, double>;
// By kernel and by the name that the counters' rules have for the waste.
using ChangesByWaste = std::map<std::pair<std::string_view, std::string_view>, Change>;

// Less would be shown as 1.0x.
constexpr double kLeastGain = 1.05;

// The counters' name for the lanes that a trace finds waiting.
constexpr std::string_view kIdleLanes = "divergence";

// The same for a trace's other findings; empty for a finding of any other kind.
std::string_view counters_name(std::string_view kind) {
  if (kind == "late_wave") return "tail";
  if (kind == "pipeline_missing") return "pipelining";
  if (kind == "tail") return "uneven_blocks";
  const bool is_alike =
      kind == "small_grid" || kind == "partial_warps" || kind.starts_with("pipeline_");
  return is_alike ? kind : "";
}

bool is_lane_imbalance(const Finding& finding) {
  return finding.kind == "finished_early" || finding.kind == "path_wait" ||
         finding.kind == "balance";
}

// A change's title names the kernel, so its text need not begin with that again.
std::string without_kernel(const Finding& finding) {
  const std::string opening = fmt::format("In {}, ", short_name(finding.kernel));
  return finding.text.starts_with(opening) ? capitalised(finding.text.substr(opening.size()))
                                           : finding.text;
}

double saved_share(double gain) { return gain > 1 ? 1 - 1 / gain : 0; }
double gain_without(double share) { return 1 / (1 - std::min(share, 0.999)); }

KernelTimes counted_times(const Report& report) {
  KernelTimes times;
  for (const Configuration& configuration : report.configurations().list) {
    const double ns = configuration.total_ns.value_or(0);
    if (ns > 0 && std::isfinite(ns)) times[configuration.mean.kernel] += ns;
  }
  return times;
}

// The timeline has all launches, and at their own speed. No cure shortens a wait for page faults.
KernelTimes kernel_times(const Report& report) {
  KernelTimes times;
  const auto& summary = report.part<TimelineSummary>();
  for (const timeline::KernelTotal& kernel : summary.totals.kernels) {
    times.emplace(summary.model.names[kernel.name], kernel.times.total_ns);
  }
  if (const auto [kernel, waiting_ns] = summary.paging.worst_kernel(); kernel != 0) {
    double& ns = times[summary.model.names[kernel]];
    ns -= std::min<double>(ns, waiting_ns);
  }
  times.merge(counted_times(report));
  for (const auto& kernel : report.kernels())
    times.emplace(kernel.name, kernel.totals->duration_ns);
  return times;
}

// A cure saves time only in the launch configurations that need it. The launches that were measured
// stand for all of their kernel's.
ChangesByWaste counted_changes(const Report& report, KernelTimes& times) {
  ChangesByWaste changes;
  const KernelTimes counted = counted_times(report);
  for (const Diagnosis& diagnosis : report.diagnoses()) {
    const auto& [id, mean, launches, total_ns] = *diagnosis.configuration;
    for (const Remedy& cure : diagnosis.cures) {
      const Change first{.kind = cure.name,
                         .kernel = mean.kernel,
                         .text = cure.evidence + " " + cure.advice,
                         .gain = cure.gain,
                         .source = cure.line.value_or(HotLine()).source,
                         .configuration = id,
                         .is_gain_measured = cure.is_measured};
      Change& change = changes.try_emplace({mean.kernel, cure.name}, first).first->second;
      if (!(total_ns > 0 && std::isfinite(*total_ns))) continue;
      if (!change.saving) change.saving = Saving{};
      change.saving->ns +=
          times[mean.kernel] * (*total_ns / counted.at(mean.kernel)) * saved_share(cure.gain);
    }
  }
  return changes;
}

// One change cures the lanes that finish early and those that wait for other paths.
std::optional<Change> balancing_change(const KernelAnalysis& kernel,
                                       const std::vector<const Finding*>& findings) {
  const BalanceAdvice& model = kernel.balance;
  if (findings.empty() && model.cure == Cure::kNone) return std::nullopt;
  Change change{.kind = "lane_imbalance",
                .kernel = kernel.name,
                .text = fmt::format("Only {:.1f} of 32 lanes are active.",
                                    kernel.lanes.mean_active_lanes.value_or(0)),
                .gain = model.cure == Cure::kRegrouping ? model.regrouping : model.compaction,
                .source = kernel.tree[0].function->definition};
  double lost_share = 0;
  for (const Finding* finding : findings) {
    if (finding->kind == "balance") continue;
    change.text += " " + without_kernel(*finding);
    lost_share += finding->share.value_or(0);
    if (!finding->function.empty()) change.function = finding->function;
  }
  if (model.cure != Cure::kNone) change.text += " " + advice_text(kernel.name, model);
  if (model.cure == Cure::kRegrouping) {
    change.function = model.long_case;
    change.source = find_long_case(kernel.tree).node->call_site->source;
  }
  if (!change.gain) change.gain = gain_without(lost_share);
  return change;
}

void add_balancing_changes(const Report& report, KernelTimes& times, ChangesByWaste& changes) {
  std::map<std::string_view, std::vector<const Finding*>> findings;
  for (const Finding& finding : report.findings()) {
    if (is_lane_imbalance(finding)) findings[finding.kernel].push_back(&finding);
  }
  for (const KernelAnalysis& kernel : report.kernels()) {
    std::optional<Change> change = balancing_change(kernel, findings[kernel.name]);
    if (!change) continue;
    change->saving = Saving{times[kernel.name] * saved_share(*change->gain)};
    // Without the library's model, the counters know best what full warps would gain.
    Change& listed = changes[{kernel.name, kIdleLanes}];
    if (kernel.balance.cure == Cure::kNone && listed.saving &&
        listed.saving->ns > change->saving->ns) {
      change->gain = listed.gain;
      change->saving = listed.saving;
    }
    change->configuration = listed.configuration;
    listed = *std::move(change);
  }
}

bool shortens_kernels(const Change& change) {
  return !change.kernel.empty() || change.kind == "fp32_products" ||
         change.kind == "unfused_elementwise" || change.kind == "slow_attention" ||
         change.kind == "misaligned_shapes";
}

// A run gains from quicker kernels only as far as its host waits for them. A host that is held up
// by a full queue of launches waits too, but such a run is not bound by launches.
void say_if_host_sets_pace(const TimelineSummary& summary, std::vector<Change>& changes) {
  const auto first = std::ranges::find_if(changes, shortens_kernels);
  if (first == changes.end() || !first->saving ||
      std::ranges::count(changes, "launch_bound", &Change::kind) == 0)
    return;
  uint64_t waiting_ns = 0;
  for (const timeline::NamedTotal& call : summary.totals.calls) {
    const bool copies = summary.model.names[call.name].find("Memcpy") != std::string::npos;
    if (call.kind == timeline::Kind::kSync || copies) waiting_ns += call.times.total_ns;
  }
  if (2.0 * waiting_ns > first->saving->ns) return;
  first->text += fmt::format(
      " That saves the GPU's time. But the host waits for the GPU for only {}, so the run may gain "
      "little until its launches keep up.",
      duration_text(waiting_ns));
}

}  // namespace

std::string Change::name() const {
  std::string words(kind);
  std::ranges::replace(words, '_', ' ');
  return words;
}

Advice::Advice(const Report& report) {
  KernelTimes times = kernel_times(report);
  ChangesByWaste by_waste = counted_changes(report, times);
  add_balancing_changes(report, times, by_waste);
  for (const auto& [waste, change] : by_waste) changes.push_back(change);
  for (const Finding& finding : report.findings()) {
    if (finding.kind == kVerdictFinding || finding.is_remark() || is_lane_imbalance(finding))
      continue;
    Change change{finding.kind,   finding.kernel, without_kernel(finding), std::nullopt,
                  finding.saving, finding.source, finding.function,        0,
                  finding.moment};
    if (const std::string_view waste = counters_name(finding.kind); !waste.empty()) {
      // Tracing disturbs a kernel and counters do not, so their word on the same waste stands.
      if (by_waste.contains({finding.kernel, waste})) continue;
      change.gain = gain_without(*finding.share);
      change.saving = Saving{times[finding.kernel] * *finding.share};
    }
    changes.push_back(std::move(change));
  }
  // A library's caller cannot change how its threads work.
  std::erase_if(changes, [](const Change& change) {
    const bool is_from_threads =
        change.kind == "lane_imbalance" || (!change.moment && change.configuration == 0);
    return change.gain.value_or(kLeastGain) < kLeastGain ||
           (is_from_threads && is_library_kernel(change.kernel));
  });
  // That finding is the same change, for all of the library's products and with a line.
  if (std::ranges::count(changes, "fp32_products", &Change::kind) != 0) {
    std::erase_if(changes, [](const Change& change) {
      return change.kind == "tensor_cores" && is_library_kernel(change.kernel);
    });
  }
  std::ranges::stable_sort(changes, std::greater(), [](const Change& change) {
    return change.saving ? std::pair(change.saving->ns, 0.0)
                         : std::pair(-1.0, change.gain.value_or(0));
  });
  run_ns = static_cast<double>(report.part<TimelineSummary>().uses.all.steady_ns());
  say_if_host_sets_pace(report.part<TimelineSummary>(), changes);
  if (run_ns != 0) return;
  for (const auto& [kernel, ns] : times) run_ns += ns;
}

const Diagnosis* leading_diagnosis(const Report& report, std::string_view kernel) {
  const auto found = std::ranges::find_if(report.diagnoses(), [&](const Diagnosis& diagnosis) {
    return diagnosis.configuration->mean.kernel == kernel && diagnosis.verdict != kNoVerdict;
  });
  return found != report.diagnoses().end() ? &*found : nullptr;
}

}  // namespace warpglass::analysis
