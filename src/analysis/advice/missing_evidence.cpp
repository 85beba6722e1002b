#include "analysis/advice/missing_evidence.h"

#include <fmt/ranges.h>

#include "analysis/advice/advice.h"
#include "analysis/wording.h"
#include "base/names.h"
#include "profile/replay/replays.h"

namespace warpglass::analysis {
namespace {

std::string why_without_verdict(const Report& report, const std::string& kernel,
                                const std::string& why_stopped) {
  using format::Loss;
  bool was_run_for_counters = false;
  bool was_launched = false;
  for (const profile::RecordedProcess& process : report.profile.processes) {
    if (process.description.task != format::Task::kCounters) continue;
    was_run_for_counters = true;
    for (const Loss& loss : process.losses) {
      if (loss.kind == Loss::Kind::kCountersUnavailable ||
          loss.kind == Loss::Kind::kRecordingStopped ||
          (loss.kind == Loss::Kind::kLaunchesNotMeasured && demangle(loss.subject) == kernel)) {
        return printable(loss.cause.substr(0, loss.cause.find(". ")));
      }
    }
    was_launched = was_launched || std::ranges::any_of(process.kernels_seen, [&](const auto& seen) {
                     return demangle(seen.symbol) == kernel;
                   });
  }
  const auto* const replay = report.profile.part<profile::Replays>().find(kernel);
  if (replay != nullptr && !was_launched && why_stopped.empty()) {
    if (replay->outcome < format::Outcome::kDiffers) return "its replay was not measured";
    return (replay->outcome == format::Outcome::kRefused ? "" : "in its replay ") +
           printable(replay->cause);
  }
  if (!was_run_for_counters && !why_stopped.empty()) {
    return "the program was not run for counters, since " + why_stopped;
  }
  if (std::ranges::count(report.profile.measurements.launches, kernel,
                         &profile::MeasuredLaunch::kernel) != 0) {
    return "its counters lack some that a verdict needs";
  }
  return fmt::format("the program {} when it was run again. It must do the same work in each run",
                     was_launched ? "made fewer launches" : "launched no such kernel");
}

}  // namespace

std::vector<std::string> missing_evidence(const Report& report, const WantedKernels& is_wanted,
                                          const std::string& why_stopped) {
  const auto& summary = report.part<TimelineSummary>();
  std::vector<std::string> kernels;
  for (const timeline::KernelTotal* kernel : leading_kernels(summary, is_wanted))
    kernels.push_back(summary.model.names[kernel->name]);
  // That of a capture has no timeline.
  if (const auto& replays = report.profile.part<profile::Replays>().launches;
      kernels.empty() && !replays.empty())
    kernels.push_back(replays[0].kernel);
  if (kernels.empty()) {
    return {summary.totals.kernels.empty()
                ? "No kernel was measured, since the timeline holds none."
                : "No kernel was measured, since all are left out by the filters, or are "
                  "NCCL's or NVSHMEM's."};
  }
  std::map<std::string, std::vector<std::string>> names_by_cause;
  for (const std::string& name : kernels) {
    if (leading_diagnosis(report, name) != nullptr) continue;
    names_by_cause[why_without_verdict(report, name, why_stopped)].push_back(
        summary.totals.kernels.empty() ? short_name(name) : summary.labels.label(name, 40));
  }
  std::vector<std::string> sentences;
  sentences.reserve(names_by_cause.size());
  for (const auto& [cause, names] : names_by_cause) {
    sentences.push_back(
        fmt::format("There is no verdict on {}: {}.", fmt::join(names, " or "), cause));
  }
  return sentences;
}

}  // namespace warpglass::analysis
