#include "analysis/host/host_report.h"

#include <fmt/format.h>

#include "analysis/job/job_sums.h"
#include "analysis/kernel_labels.h"
#include "analysis/wording.h"

namespace warpglass::analysis {
namespace {

// What the recordings of all ranks have to say, each thing once.
struct HostRemarks {
  explicit HostRemarks(const profile::host::Host& host) {
    for (const auto& [name, recording] : host.recordings) {
      const format::host::Lost& more = recording.lost;
      lost = {lost.samples + more.samples, lost.switches + more.switches, lost.calls + more.calls,
              lost.launches + more.launches, lost.completed_stacks + more.completed_stacks};
      stacks += recording.stacks;
      cut_stacks += recording.cut_stacks;
      if (!recording.run.refusal.empty())
        refusals[recording.run.refusal].insert(recording.run.host);
      if (recording.has_perf_events()) {
        period_ns = recording.run.sample_period_ns;
        lacks_system_time |= !recording.run.samples_system_time;
      }
    }
  }

  format::host::Lost lost;
  uint64_t stacks = 0;
  uint64_t cut_stacks = 0;
  uint64_t period_ns = 0;
  bool lacks_system_time = false;
  std::map<std::string, std::set<std::string>> refusals;  // with their hosts
};

void add_host_file_losses(const profile::host::Host& host, std::vector<LossRow>& losses) {
  for (const auto& [name, recording] : host.recordings) {
    if (recording.ended && recording.damage.empty()) continue;
    const std::string cause =
        recording.damage.empty() ? "has no end: `warpglass record` was killed, or the disk was full"
                                 : "cannot be read whole: " + recording.damage;
    losses.push_back(
        {.kind = "host_file_cut",
         .subject = name,
         .text = printable(fmt::format(
             "{} {}. The host's later events, and its functions' names, may be missing.", name,
             cause))});
  }
  if (host.unseen_processes == 0) return;
  losses.push_back(
      {.kind = "host_not_recorded",
       .count = host.unseen_processes,
       .text = fmt::format("--cpu did not reach {}: it sees only those that `warpglass record` "
                           "starts on its own host. Put `warpglass record` inside the launcher.",
                           counted(host.unseen_processes, "process"))});
}

}  // namespace

void add_host_losses(const profile::Profile& profile, std::vector<LossRow>& losses) {
  const auto& host = profile.part<profile::host::Host>();
  const HostRemarks remarks(host);
  add_host_file_losses(host, losses);
  for (const auto& [refusal, hosts] : remarks.refusals) {
    const std::string where = name_list({hosts.begin(), hosts.end()}, 3);
    losses.push_back({"host_samples_unavailable", Severity::kWarning, where, hosts.size(),
                      fmt::format("There are no host stack samples from {}, and threads' states "
                                  "are coarse, for want of perf events: {} Launches and blocking "
                                  "calls have their stacks.",
                                  where, printable(refusal))});
  }
  const auto add_dropped = [&](std::string_view kind, uint64_t count, std::string_view noun,
                               std::string_view effect) {
    if (count == 0) return;
    losses.push_back({kind, Severity::kWarning, "", count,
                      fmt::format("The host's recorder fell behind, and lost {}. {}",
                                  counted(count, noun), effect)});
  };
  add_dropped(
      "host_samples_lost", remarks.lost.samples, "stack sample",
      "Their time is under [not sampled]. It needs a free core, and room under `ulimit -l`.");
  add_dropped("host_switches_lost", remarks.lost.switches, "scheduler record",
              "Threads' states have gaps, and some code may have no name.");
  add_dropped("host_calls_lost", remarks.lost.calls, "blocking call",
              "Their time is still in the threads' states.");
  uint64_t bare = 0;
  for (const auto& [key, sum] : host.work_without_stack) bare += sum.launches;
  if (bare == 0 || host.recordings.empty()) return;
  losses.push_back({"host_launch_stacks_lost", Severity::kWarning, "", bare,
                    fmt::format("The host's stack is missing for {} of GPU work, since {}. They "
                                "are under [no host stack].",
                                counted(bare, "piece"),
                                remarks.lost.launches != 0
                                    ? "the host's recorder fell behind"
                                    : "the driver or the GPU launched them, or the program "
                                      "cleared LD_PRELOAD")});
}

void HostReport::add_notes(std::vector<std::string>& notes) const {
  const HostRemarks remarks(host);
  if (remarks.period_ns != 0) {
    notes.push_back(fmt::format(
        "Host stacks were sampled once in {} of each thread's CPU time.{}",
        duration_text(remarks.period_ns),
        remarks.lacks_system_time ? " Time in the operating system is under [not sampled]; "
                                    "`sudo sysctl kernel.perf_event_paranoid=1` lets it be sampled."
                                  : ""));
  }
  if (remarks.lost.completed_stacks != 0) {
    notes.push_back(fmt::format(
        "{} reached past the 64 KiB that a sample holds. Their outer frames are those of the whole "
        "stacks that had the same return address at the same depth.",
        counted(remarks.lost.completed_stacks, "host stack")));
  }
  if (remarks.cut_stacks != 0) {
    notes.push_back(fmt::format(
        "{} of {} lack some frames, for which [cut stack] stands: they were too deep, or passed "
        "through code without unwind tables.",
        count_text(remarks.cut_stacks), counted(remarks.stacks, "host stack")));
  }
  if (std::ranges::count(tree.nodes, HostNode::Kind::kDevice, &HostNode::kind) != 0) {
    notes.emplace_back(
        "In the host's tree, device functions share a kernel's time as they shared its warps' time "
        "in the run for --calls, over all its traced launches.");
  }
  if (tree.lacks_device_nodes) {
    notes.push_back(fmt::format("The host's tree stops at some kernels: it has room for {}.",
                                counted(HostTree::kMaxDeviceNodes, "device function")));
  }
}

HostReport::HostReport(const Report& report)
    : host(report.job().host()),
      tree(build_host_tree(host, report.job().model().names, report.kernels())),
      functions(host_function_rows(tree)),
      threads(host_thread_rows(host)),
      calls(blocking_call_rows(host)) {}

}  // namespace warpglass::analysis
