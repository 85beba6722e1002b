#include "analysis/losses.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "analysis/kernel_labels.h"
#include "analysis/wording.h"
#include "base/names.h"

namespace warpglass::analysis {
namespace {

using format::Loss;
using profile::Profile;
using profile::RecordedProcess;
using profile::Trace;

// Text from a file, fit to stand in a sentence.
std::string clause(std::string text) {
  std::ranges::replace(text, '\n', ' ');
  while (text.ends_with('.') || text.ends_with(' ')) text.pop_back();
  return shortened(printable(text), 400);
}

// Gathers losses, counting together those that several processes report alike.
class LossList {
 public:
  void add(LossRow row) {
    const auto [known, is_new] = indexes_.try_emplace({row.subject, row.text}, rows_.size());
    if (is_new) {
      rows_.push_back(std::move(row));
    } else {
      rows_[known->second].count += row.count;
    }
  }

  std::vector<LossRow> take() {
    std::ranges::stable_sort(rows_, {}, &LossRow::severity);
    return std::move(rows_);
  }

 private:
  std::vector<LossRow> rows_;
  std::map<std::pair<std::string, std::string>, size_t> indexes_;
};

void add_file_losses(const RecordedProcess& process, LossList& losses) {
  const std::string file = process.file.filename();
  if (!process.stop_cause.empty()) {
    losses.add({"file_cut", Severity::kError, file, 1,
                fmt::format("{} cannot be read to its end: {}. What stands before that is used.",
                            clause(file), clause(process.stop_cause))});
  } else if (!process.ended) {
    losses.add({"process_unfinished", Severity::kError, file, 1,
                fmt::format("The recording in {} has no end, so its last records may be missing: "
                            "the process was killed or crashed, the disk was full, or it still "
                            "runs.",
                            clause(file))});
  }
  if (process.damaged_chunks != 0) {
    losses.add({"file_damaged", Severity::kError, file, process.damaged_chunks,
                fmt::format("{} of {} could not be read: {}.",
                            counted(process.damaged_chunks, "damaged chunk"), clause(file),
                            clause(process.first_damage))});
  }
}

// Gives whether every selected kernel is known to have been traced.
bool add_kernel_losses(const Profile& profile, const RecordedProcess& process,
                       const std::set<std::string>& with_events, LossList& losses) {
  std::set<std::string> traced = with_events;
  for (const profile::LaunchShape& shape : process.shapes) {
    traced.insert(profile.code.function(process.kernel_of(shape)).name);
  }
  std::map<std::string, std::string> causes;
  for (const Loss& loss : process.losses) {
    if (loss.kind == Loss::Kind::kKernelNotTraced) causes[demangle(loss.subject)] = loss.cause;
  }
  const format::Selection& selection = process.description.selection;
  const bool all_launches = !selection.counts_launches() && !selection.depends_on_host();
  bool all_traced = true;
  for (const format::KernelSeen& kernel : process.kernels_seen) {
    if (!kernel.selected) continue;
    const std::string name = demangle(kernel.symbol);
    all_traced = all_traced && traced.contains(name);
    if (const auto cause = causes.find(name); cause != causes.end()) {
      losses.add(
          {"kernel_not_traced", Severity::kError, name, 1,
           fmt::format("Kernel {} was not traced: {}.", short_name(name), clause(cause->second))});
    } else if (all_launches && !traced.contains(name)) {
      losses.add({"kernel_without_launch", Severity::kError, name, 1,
                  fmt::format("Kernel {} was selected, but has no traced launch. The cause is not "
                              "known; it may only have been captured in a graph that never ran.",
                              short_name(name))});
    }
  }
  return all_traced;
}

void add_collector_loss(const Loss& loss, bool all_kernels_traced, LossList& losses) {
  const auto add = [&](std::string_view kind, Severity severity, std::string_view what) {
    losses.add({kind, severity, loss.subject, 1,
                fmt::format("{} ({}): {}.", what, clause(loss.subject), clause(loss.cause))});
  };
  const auto add_launches = [&](std::string_view kind, std::string_view lacking) {
    const std::string name = demangle(loss.subject);
    losses.add({kind, Severity::kError, name, loss.count,
                fmt::format("There are no {} for {} of {}: {}.", lacking,
                            counted(loss.count, "launch"), short_name(name), clause(loss.cause))});
  };
  switch (loss.kind) {
    case Loss::Kind::kKernelNotTraced:
      return;  // it matters only if the kernel was launched
    case Loss::Kind::kModuleNotTraced:
      return add("module_not_traced", all_kernels_traced ? Severity::kWarning : Severity::kError,
                 "A module was not traced");
    case Loss::Kind::kContextNotTraced:
      return add("context_not_traced", Severity::kError, "A context was not traced");
    case Loss::Kind::kRecordsUnread:
      return add("records_unread", Severity::kError, "The last records could not be fetched");
    case Loss::Kind::kCountersUnavailable:
      return add("counters_unavailable", Severity::kError, "Counters could not be read");
    case Loss::Kind::kSamplesUnavailable:
      return add("samples_unavailable", Severity::kError, "Samples could not be taken");
    case Loss::Kind::kLaunchesNotMeasured:
      return add_launches("launch_not_measured", "counters");
    case Loss::Kind::kLaunchesNotSampled:
      return add_launches("launch_not_sampled", "samples");
    case Loss::Kind::kLaunchesNotCounted:
      return add_launches("launch_not_counted", "counts of instructions");
    case Loss::Kind::kExecutedUnavailable:
      return add("executed_unavailable", Severity::kError, "Instructions were not counted");
    case Loss::Kind::kMetricSkipped:
      return add("metric_skipped", Severity::kError, "A metric was not measured");
    case Loss::Kind::kInlinedNotShown:
      return losses.add(
          {"inlined_not_shown", Severity::kWarning, demangle(loss.subject), loss.count,
           fmt::format("Inlined functions{} count as their callers: {}.",
                       loss.subject.empty() ? "" : " of " + short_name(demangle(loss.subject)),
                       clause(loss.cause))});
    case Loss::Kind::kPhasesNotShown:
      return losses.add(
          {"phases_not_shown", Severity::kWarning, demangle(loss.subject), loss.count,
           fmt::format("{} has no phases: {}.",
                       loss.subject.empty() ? "A module" : short_name(demangle(loss.subject)),
                       clause(loss.cause))});
    case Loss::Kind::kLaunchesNotProbed:
      return add_launches("launch_not_probed", "results of probes");
    case Loss::Kind::kProbesUnavailable:
      return add("probes_unavailable", Severity::kError, "Probes did not work");
    case Loss::Kind::kRecordingStopped:
      return add("recording_stopped", Severity::kError, "The recording was stopped early");
    case Loss::Kind::kLaunchesNotReplayed:
      return add_launches("launch_not_replayed", "counters beyond those of one pass");
    case Loss::Kind::kDeviceLaunchesUnseen:
      return losses.add({"device_launch_unseen", Severity::kError, demangle(loss.subject),
                         loss.count,
                         fmt::format("{} can launch work from the GPU, and the timeline lacks what "
                                     "it launched in {}: {}.",
                                     short_name(demangle(loss.subject)),
                                     counted(loss.count, "launch"), clause(loss.cause))});
    case Loss::Kind::kProbesUntried:
      return add("probes_untried", Severity::kWarning, "The probes are untried on this GPU");
    case Loss::Kind::kPartUnavailable:
      return losses.add(
          {"part_unavailable", Severity::kWarning, loss.subject, 1,
           fmt::format("There is no record of {}: {}.", clause(loss.subject), clause(loss.cause))});
    case Loss::Kind::kRecordsDropped:
      return losses.add({"records_dropped", Severity::kError, loss.subject, loss.count,
                         fmt::format("{} {} dropped: {}.",
                                     loss.count == 1 ? "One of the" : count_text(loss.count),
                                     clause(loss.subject) + (loss.count == 1 ? " was" : " were"),
                                     clause(loss.cause))});
  }
  add("other", Severity::kError, "Something was not recorded");
}

bool is_summed_loss(Loss::Kind kind) {
  return kind == Loss::Kind::kLaunchesNotMeasured || kind == Loss::Kind::kLaunchesNotSampled ||
         kind == Loss::Kind::kLaunchesNotCounted || kind == Loss::Kind::kLaunchesNotProbed ||
         kind == Loss::Kind::kRecordsDropped || kind == Loss::Kind::kLaunchesNotReplayed ||
         kind == Loss::Kind::kDeviceLaunchesUnseen;
}

void add_dropped_samples(const Profile& profile, LossList& losses) {
  for (const profile::SampledKernel& kernel : profile.measurements.sampled) {
    if (kernel.dropped_samples == 0) continue;
    uint64_t kept = 0;
    for (const profile::SampledInstruction& instruction : kernel.instructions) {
      for (const auto& [reason, count] : instruction.stalls) kept += count;
    }
    losses.add({"samples_dropped", Severity::kWarning, kernel.kernel, kernel.dropped_samples,
                fmt::format("{} of {} are left out, and {} kept. They fell in the driver's code, "
                            "such as printf, or in a function that a graph's kernels share, or the "
                            "GPU dropped them, which a larger --sampling-interval avoids.",
                            counted(kernel.dropped_samples, "sample"), short_name(kernel.kernel),
                            count_text(kept))});
  }
}

void add_replay_losses(const Profile& profile, const Trace& trace, LossList& losses) {
  for (const auto& [process, damage] : trace.damaged_events) {
    const std::string file = profile.processes[process].file.filename();
    losses.add({"events_damaged", Severity::kError, file, 1,
                fmt::format("The events in {} are used only up to a damaged chunk: {}.",
                            clause(file), clause(damage))});
  }
  for (const auto& [id, kernel] : trace.kernels) {
    if (kernel.incomplete_launches == 0) continue;
    const std::string& name = profile.code.function(id).name;
    losses.add({"launch_incomplete", Severity::kError, name, kernel.incomplete_launches,
                fmt::format("Not every warp was traced to its exit in {} of {} of {}: the kernel "
                            "faulted, or the recording stopped. Its counts and times are too low.",
                            count_text(kernel.incomplete_launches),
                            counted(kernel.launches, "launch"), short_name(name))});
  }
  const profile::ReplayLosses& found = trace.losses;
  if (found.stray_records != 0) {
    losses.add({"stray_records", Severity::kError, "", found.stray_records,
                fmt::format("{} named an unknown site, warp or lane, and could not be used.",
                            counted(found.stray_records, "record"))});
  }
  if (found.unmatched_returns != 0) {
    losses.add({"unmatched_return", Severity::kError, "", found.unmatched_returns,
                fmt::format("{} did not match the thread's stack, so some time may stand under "
                            "the wrong caller.",
                            counted(found.unmatched_returns, "return"))});
  }
  if (trace.tree.overflowed()) {
    losses.add({"tree_full", Severity::kWarning, "", 1,
                fmt::format("There are more than {} calling contexts; the rest hang directly "
                            "under their kernel. Trace fewer kernels with --kernel.",
                            count_text(profile::CallTree::kMaxNodes))});
  }
  if (found.buffer_waits != 0) {
    losses.add(
        {"buffer_wait", Severity::kWarning, "", found.buffer_waits,
         fmt::format("Warps waited for room in a full buffer {}, for {} summed over warps. "
                     "No record was lost, and function times leave the waits out, but "
                     "launch durations, waves and idle SMs include them. To avoid them, "
                     "record with a larger --buffer-size, or with --sample-blocks.",
                     counted(found.buffer_waits, "time"), duration_text(found.buffer_wait_ns)),
         found.buffer_wait_ns});
  }
}

// By process: the kernels of launches that have events, though their own record was not saved.
std::vector<std::set<std::string>> kernels_without_shape(const Profile& profile,
                                                         const Trace* trace) {
  std::vector<std::set<std::string>> names(profile.processes.size());
  if (trace == nullptr) return names;
  for (const profile::TracedLaunch& launch : trace->launches) {
    if (launch.shape != nullptr) continue;
    names[launch.process].insert(profile.code.function(launch.kernel).name);
  }
  return names;
}

}  // namespace

std::vector<LossRow> find_losses(const Profile& profile, const Trace* trace) {
  LossList losses;
  std::map<std::tuple<Loss::Kind, std::string, std::string>, uint64_t> summed;
  const auto with_events = kernels_without_shape(profile, trace);
  for (size_t index = 0; index < profile.processes.size(); ++index) {
    const RecordedProcess& process = profile.processes[index];
    add_file_losses(process, losses);
    const bool all_traced = process.description.task != format::Task::kCalls ||
                            add_kernel_losses(profile, process, with_events[index], losses);
    for (const Loss& loss : process.losses) {
      if (is_summed_loss(loss.kind)) {
        summed[{loss.kind, loss.subject, loss.cause}] += loss.count;
      } else {
        add_collector_loss(loss, all_traced, losses);
      }
    }
  }
  for (const auto& [key, count] : summed) {
    const auto& [kind, subject, cause] = key;
    add_collector_loss({kind, subject, cause, count}, true, losses);
  }
  add_dropped_samples(profile, losses);
  if (trace != nullptr) add_replay_losses(profile, *trace, losses);
  return losses.take();
}

bool is_complete(const std::vector<LossRow>& losses) {
  return std::ranges::find(losses, Severity::kError, &LossRow::severity) == losses.end();
}

}  // namespace warpglass::analysis
