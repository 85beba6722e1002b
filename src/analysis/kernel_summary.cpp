#include "analysis/kernel_summary.h"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/counters/metric_mean.h"
#include "analysis/timeline/summary.h"
#include "profile/timeline/whole_timeline.h"

namespace warpglass::analysis {
namespace {

// Counts are means by launch, and percentages and rates are weighted by time, as in the report.
void add_to_mean(RunningMean& mean, const Configuration& configuration, std::string_view metric,
                 std::optional<double> value) {
  if (!value || !std::isfinite(*value)) return;
  const auto launches = static_cast<double>(configuration.launches);
  mean.add(*value,
           is_count(metric) ? launches : std::max(configuration.total_ns.value_or(launches), 1.0));
}

std::string_view stall_share_name(std::string_view reason) {
  static const auto kNames = [] {
    std::map<std::string_view, std::string> names;
    for (const std::string_view each : kSampledStalls)
      names[each] = fmt::format("samples.{}_pct", each);
    return names;
  }();
  return kNames.at(reason);
}

void add_counted(const Report& report, std::map<std::string, KernelSummary>& kernels) {
  for (const Diagnosis& diagnosis : report.diagnoses()) {
    const Configuration& configuration = *diagnosis.configuration;
    if (configuration.launches == 0) continue;
    const profile::MeasuredLaunch& launch = configuration.mean;
    KernelSummary& kernel = kernels[launch.kernel];
    if (kernel.diagnoses.empty() && diagnosis.verdict != kNoVerdict)
      kernel.verdict = diagnosis.verdict;
    kernel.diagnoses.push_back(&diagnosis);
    kernel.launches += configuration.launches;
    // Nsight Compute's details page gives only the architecture in its place.
    if (!launch.device_name.starts_with("sm_")) kernel.devices.insert(launch.device_name);
    kernel.arch = launch.arch;
  }
  for (auto& [name, kernel] : kernels) {
    const std::optional<double> duration = kernel.counter(kDurationMetric);
    if (!(duration > 0)) continue;
    kernel.mean_ns = duration;
    kernel.timing = report.profile.from_ncu ? Timing::kNsightCompute : Timing::kCounted;
  }
  for (const profile::MeasuredLaunch& launch : report.profile.measurements.launches) {
    const std::optional<double> ns = launch.metrics.find(kDurationMetric);
    if (!ns || launch.launches != 1) continue;
    kernels[launch.kernel].launch_ns[{launch.grid, launch.block}].push_back(
        static_cast<float>(*ns));
  }
}

void add_traced(const Report& report, std::map<std::string, KernelSummary>& kernels) {
  // A launch that was cut short would pass for a quick one.
  std::map<std::string_view, RunningMean> whole;
  for (const profile::TracedLaunch& launch : report.trace().launches) {
    const std::string& name = report.profile.code.function(launch.kernel).name;
    const auto& contexts = report.profile.processes[launch.process].contexts;
    const auto context = contexts.find(launch.context);
    if (context != contexts.end()) kernels[name].devices.insert(context->second.device_name);
    if (!launch.complete || launch.records == 0) continue;
    whole[name].add(static_cast<double>(launch.duration_ns()), 1);
    if (launch.shape == nullptr || kernels[name].timing == Timing::kCounted) continue;
    kernels[name].launch_ns[{launch.shape->grid, launch.shape->block}].push_back(
        static_cast<float>(launch.duration_ns()));
  }
  for (const KernelAnalysis& traced : report.kernels()) {
    KernelSummary& kernel = kernels[std::string(traced.name)];
    if (kernel.traced == nullptr) kernel.traced = &traced;
    if (kernel.timing == Timing::kCounted) continue;
    kernel.launches += traced.totals->launches;
    const RunningMean& mean = whole[traced.name];
    if (!(mean.value > 0)) continue;
    kernel.mean_ns = mean.value;
    kernel.timing = Timing::kTraced;
  }
}

void add_sampled(const Report& report, std::map<std::string, KernelSummary>& kernels) {
  for (const SourcePage& page : report.sources().pages) {
    KernelSummary& kernel = kernels[page.kernel];
    if (kernel.launches == 0) kernel.launches = page.launches;
    if (kernel.samples == nullptr) kernel.samples = &page;
  }
}

void add_timed(const Report& report, std::map<std::string, KernelSummary>& kernels) {
  const auto& summary = report.part<TimelineSummary>();
  std::set<std::string> devices;
  for (size_t gpu = 0; gpu < summary.model.gpus.size(); ++gpu) {
    if (summary.uses.gpus[gpu].processes != 0) devices.insert(summary.model.gpus[gpu].name);
  }
  for (const timeline::KernelTotal& total : summary.totals.kernels) {
    KernelSummary& kernel = kernels[summary.model.names[total.name]];
    kernel.launches = total.times.count;
    kernel.mean_ns = ratio(total.times.total_ns, total.times.count);
    kernel.timing = Timing::kTimeline;
    kernel.devices = devices;
    kernel.ranks = total.ranks.size();
    kernel.launch_ns.clear();
  }
  profile::timeline::visit_stretches(report.profile, [&](const timeline::Timeline& model) {
    std::vector<KernelSummary*> by_name(model.names.size());
    model.visit_launches([&](const timeline::Launch& launch) {
      const timeline::Detail& detail = model.details[launch.kernel.detail];
      KernelSummary*& kernel = by_name[launch.kernel.name];
      if (kernel == nullptr) kernel = &kernels[model.names[launch.kernel.name]];
      kernel->launch_ns[{detail.grid, detail.block}].push_back(
          static_cast<float>(launch.kernel.duration_ns()));
    });
  });
}

}  // namespace

std::optional<double> KernelSummary::counter(std::string_view metric) const {
  RunningMean mean;
  for (const Diagnosis* diagnosis : diagnoses) {
    const Configuration& configuration = *diagnosis->configuration;
    add_to_mean(mean, configuration, metric, configuration.mean.metrics.find(metric));
  }
  return mean.weight > 0 ? std::optional(mean.value) : std::nullopt;
}

MetricMeans KernelSummary::metrics() const {
  std::map<std::string_view, RunningMean> means;
  for (const Diagnosis* diagnosis : diagnoses) {
    const auto add = [&](std::string_view metric, std::optional<double> value) {
      if (!metric.starts_with("device__"))
        add_to_mean(means[metric], *diagnosis->configuration, metric, value);
    };
    const profile::MetricValues& measured = diagnosis->configuration->mean.metrics;
    for (size_t i = 0; i < measured.values.size(); ++i)
      add((*measured.names)[i], measured.values[i]);
    add(kDramFigure, diagnosis->dram);
    add(kSmFigure, diagnosis->sm);
    add(kOccupancyFigure, diagnosis->occupancy);
  }
  MetricMeans result;
  for (const auto& [metric, mean] : means) {
    if (mean.weight > 0) result.emplace_hint(result.end(), metric, mean.value);
  }
  if (samples == nullptr) return result;
  for (const std::string_view reason : kSampledStalls) {
    const auto share = ratio(samples->total.stall(reason), samples->total.samples);
    if (share) result.emplace(stall_share_name(reason), 100 * *share);
  }
  return result;
}

std::vector<KernelSummary> summarize_kernels(const Report& report, const Report& other) {
  std::map<std::string, KernelSummary> kernels;
  add_counted(report, kernels);
  add_traced(report, kernels);
  const auto is_of_timeline = [](const profile::RecordedProcess& process) {
    return process.description.task == format::Task::kTimeline;
  };
  if (kernels.empty() || !other.part<TimelineSummary>().model.empty() ||
      std::ranges::all_of(report.profile.processes, is_of_timeline)) {
    add_timed(report, kernels);
  }
  add_sampled(report, kernels);
  std::vector<KernelSummary> list;
  list.reserve(kernels.size());
  for (auto& [name, kernel] : kernels) {
    kernel.name = name;
    kernel.devices.erase("");
    list.push_back(std::move(kernel));
  }
  return list;
}

}  // namespace warpglass::analysis
