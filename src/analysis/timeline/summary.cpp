#include "analysis/timeline/summary.h"

#include <fmt/ranges.h>

#include <set>

#include "analysis/job/job_sums.h"
#include "analysis/wording.h"
#include "profile/timeline/whole_timeline.h"

namespace warpglass::analysis {
namespace {

std::vector<std::string_view> all_kernel_names(const TimelineSummary& summary) {
  std::vector<std::string_view> names;
  names.reserve(summary.totals.kernels.size());
  for (const auto& kernel : summary.totals.kernels)
    names.push_back(summary.model.names[kernel.name]);
  return names;
}

bool filters_kernels(const profile::RecordedProcess& process) {
  return process.description.task == format::Task::kTimeline &&
         process.description.selection.chooses_among_kernels();
}

bool has_unseen_work(const profile::RecordedProcess& process) {
  return std::ranges::count(process.losses, format::Loss::Kind::kDeviceLaunchesUnseen,
                            &format::Loss::kind) != 0;
}

void add_missing_ranks(const timeline::Timeline& model, const profile::Profile& profile,
                       std::vector<std::string>& scope) {
  std::set<uint32_t> present;
  uint32_t ranks = 0;
  for (const timeline::Process& process : model.processes) {
    if (!process.rank || process.file == timeline::kNone) continue;
    present.insert(*process.rank);
    ranks = std::max(ranks, profile.processes[process.file].description.ranks);
  }
  if (present.size() >= ranks || !profile.ranks.text.empty()) return;
  uint32_t first = 0;
  while (present.contains(first)) ++first;
  scope.push_back(fmt::format(
      "The job had {}, and this profile holds {}. Rank {}{} made no CUDA call, or wrote elsewhere.",
      counted(ranks, "rank"), count_text(present.size()), first,
      ranks - present.size() > 1 ? " and others" : ""));
}

}  // namespace

void add_timeline_scope(const TimelineSummary& summary, const profile::Profile& profile,
                        std::vector<std::string>& scope) {
  if (summary.model.empty()) return;
  const auto& processes = summary.model.processes;
  if (std::ranges::any_of(processes, [](const timeline::Process& process) {
        return process.cut_at_start || process.cut_at_end || !process.pauses.empty();
      })) {
    scope.emplace_back(
        "The timeline is of a part of the run, chosen by --delay, --duration, cudaProfilerStart "
        "and cudaProfilerStop, or Python's profile().");
  }
  if (summary.has_whole_graphs) {
    scope.emplace_back(
        "Graphs were timed as a whole. Each launch of one counts as a kernel, with the pauses "
        "between its nodes.");
  }
  if (std::ranges::any_of(profile.processes, has_unseen_work)) {
    scope.emplace_back(
        "Work that kernels launch is missing, so the GPU's busy and idle times are unknown.");
  } else if (!summary.has_every_kernel) {
    scope.emplace_back(
        "The timeline holds only the kernels that --kernel, --exclude, --nvtx, --launch-skip or "
        "--launch-count chose, so the GPU's busy and idle times are unknown.");
  }
  if (profile.processes.empty()) {
    scope = {"The program made no CUDA call, or found no GPU, so only its host side was recorded."};
    return;
  }
  if (summary.totals.kernel_names == 0) scope.emplace_back("The timeline holds no kernel.");
  add_missing_ranks(summary.model, profile, scope);
  if (const uint64_t ns = summary.uses.graph_recording_ns;
      summary.has_every_kernel && 50 * ns > summary.uses.all.steady_ns()) {
    scope.push_back(fmt::format(
        "Recording slows the launch of a graph. That left the GPU idle for about {}, which is "
        "charged to the recording.{}",
        duration_text(ns),
        !summary.has_whole_graphs ? " `record --graphs whole` costs far less." : ""));
  }
}

void add_timeline_method(const TimelineSummary& summary, const profile::Profile& profile,
                         std::vector<std::string>& method) {
  if (summary.model.empty()) return;
  const timeline::Timeline& model = summary.model;
  const auto add = [&](std::string note) { method.push_back(std::move(note)); };
  if (std::ranges::any_of(profile.processes, [](const auto& process) {
        return process.description.task != format::Task::kTimeline;
      })) {
    add("The timeline is of a run of its own. Calls, counters and samples come from other runs, "
        "which they slow down, so take a kernel's time from the timeline.");
  }
  if (const uint64_t ns = summary.uses.unstarted_ns;
      summary.has_every_kernel && 10 * ns > summary.uses.all.steady_ns()) {
    add(
        fmt::format("For {}, work had been launched and did not start. It waited for an event, a "
                    "callback or another GPU, or the GPU served a program that was not recorded.",
                    duration_text(ns)));
  }
  if (std::ranges::any_of(model.origins, &timeline::Origin::is_python) &&
      10 * summary.uses.all.busy_ns < 9 * summary.uses.all.steady_ns()) {
    add("Following Python and its operators slows the host. The kernels' times are not changed, "
        "but "
        "the gaps between launches are longer than they are unrecorded.");
  }
  if (summary.uses.all.processes > 1) {
    add("Processes share a GPU. Without MPS they take turns on it, and a kernel's time then "
        "includes the turns of the others.");
  }
  if (std::ranges::any_of(model.processes, [&](const timeline::Process& process) {
        return process.host != model.processes[0].host;
      })) {
    add("Hosts are set side by side by their wall clocks, which may disagree. No figure here "
        "compares the times of two hosts.");
  }
  if (!model.moved_hosts.empty()) {
    add(
        fmt::format("By its clock, {}{} did not run at the same time as the other ranks, so it is "
                    "moved to start with them.",
                    shortened(printable(model.moved_hosts[0]), 40),
                    model.moved_hosts.size() == 1
                        ? ""
                        : ", like " + counted(model.moved_hosts.size() - 1, "more host") + ","));
  }
}

void add_timeline_losses(const profile::Profile& profile, std::vector<LossRow>& losses) {
  if (!profile.timeline || profile.timeline->is_last_stretch()) return;
  losses.insert(
      losses.begin(),
      {"timeline_too_long", Severity::kError, "", 1,
       fmt::format("Only the first {} of the timeline are shown, since that is {}. The "
                   "report's sums are whole unless --cpu was recorded. Choose ranks with --rank.",
                   duration_text(profile.timeline->stretch.end_ns),
                   counted(profile::timeline::WholeTimeline::kMaxRecords, "record"))});
}

TimelineSummary::TimelineSummary(const Report& report)
    : model(report.job().model()),
      totals(timeline::totals_of(report.job().sums.totals, model)),
      uses(report.job().sums.uses),
      transfers(report.job().sums.transfers),
      paging(report.job().sums.paging),
      memory_peaks(report.job().sums.memory_peaks),
      has_whole_graphs(report.job().sums.has_whole_graphs),
      labels(all_kernel_names(*this)),
      has_every_kernel(std::ranges::none_of(report.profile.processes, filters_kernels) &&
                       std::ranges::none_of(report.profile.processes, has_unseen_work)) {
  if (model.empty()) return;
  // The findings are of the whole program, even where --kernel shortens the list.
  findings = program_findings(*this);
  std::erase_if(totals.kernels, [&](const timeline::KernelTotal& kernel) {
    return !report.profile.shows_kernel(model.names[kernel.name]);
  });
}

}  // namespace warpglass::analysis
