#include "analysis/notes.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "analysis/kernel_labels.h"
#include "analysis/wording.h"
#include "base/names.h"
#include "profile/counters/sm_counts.h"
#include "profile/probes/probe_results.h"

namespace warpglass::analysis {
namespace {

using profile::Profile;
using profile::RecordedProcess;

// The other tasks' parts of the report say themselves what they cover.
bool traces_or_measures(const RecordedProcess& process) {
  using format::Task;
  const Task task = process.description.task;
  return task != Task::kTimeline && task != Task::kProbes && task != Task::kLimiter &&
         task != Task::kReplay;
}

// All processes of a recording have the same selection, but a cut file may have lost its copy.
const format::Selection& selection_of(const Profile& profile) {
  const auto whole = std::ranges::find_if(profile.processes, [](const RecordedProcess& process) {
    return traces_or_measures(process) && process.description.selection != format::Selection{};
  });
  return (whole != profile.processes.end() ? *whole : profile.processes[0]).description.selection;
}

// A profile that was opened without its parts cannot tell.
bool may_have_sm_counts(const Profile& profile) {
  if (!profile.parts.empty()) return !profile.part<profile::SmCountSums>().sums.empty();
  return std::ranges::any_of(profile.processes, [](const RecordedProcess& process) {
    return process.description.task == format::Task::kPerSm;
  });
}

// What was done to the selected launches.
const char* treatment(const Profile& profile) {
  const auto first = std::ranges::find_if(profile.processes, traces_or_measures);
  return first->description.task == format::Task::kCalls ? "traced" : "measured";
}

std::string selection_flags(const format::Selection& selection) {
  std::string flags;
  if (!selection.kernel.empty()) {
    flags += fmt::format(" --kernel '{}'", shortened(printable(selection.kernel), 80));
  }
  if (!selection.exclude.empty()) {
    flags += fmt::format(" --exclude '{}'", shortened(printable(selection.exclude), 80));
  }
  if (!selection.nvtx.empty()) {
    flags += fmt::format(" --nvtx '{}'", shortened(printable(selection.nvtx), 80));
  }
  if (!selection.from_start) flags += " --profile-from-start off";
  for (const auto& [flag, ns] :
       {std::pair("delay", selection.delay_ns), {"duration", selection.duration_ns}}) {
    if (ns != 0) flags += fmt::format(" --{} {}", flag, static_cast<double>(ns) / 1e9);
  }
  if (selection.launch_skip != 0) flags += fmt::format(" --launch-skip {}", selection.launch_skip);
  if (selection.launch_count != 0) {
    flags += fmt::format(" --launch-count {}", selection.launch_count);
  }
  return flags;
}

std::string why_nothing_was_traced(const Profile& profile) {
  std::set<std::string> seen;
  bool any_selected = false;
  bool saw_all = true;
  for (const RecordedProcess& process : profile.processes) {
    if (!traces_or_measures(process)) continue;
    saw_all = saw_all && process.ended && process.losses.empty();
    for (const format::KernelSeen& kernel : process.kernels_seen) {
      seen.insert(demangle(kernel.symbol));
      any_selected = any_selected || kernel.selected;
    }
  }
  const format::Selection& selection = selection_of(profile);
  if (seen.empty() && saw_all) {
    return std::ranges::all_of(profile.processes, traces_or_measures)
               ? "The program used CUDA, but launched no kernel."
               : "The program launched no kernel when it was run again.";
  }
  if (!seen.empty() && !any_selected && !selection.exclude.empty()) {
    return fmt::format("No kernel was selected by{}. These kernels ran: {}.",
                       selection_flags(selection), name_list({seen.begin(), seen.end()}, 20));
  }
  if (!seen.empty() && !any_selected) {
    return fmt::format("No kernel matched --kernel '{}'. These kernels ran: {}.",
                       shortened(printable(selection.kernel), 80),
                       name_list({seen.begin(), seen.end()}, 20));
  }
  if (selection.depends_on_host()) {
    return fmt::format("No launch was measured; perhaps none was selected by{}.",
                       selection_flags(selection));
  }
  if (selection.launch_skip == 0) return fmt::format("No launch was {}.", treatment(profile));
  return fmt::format("No launch was {}; --launch-skip {} may have skipped them all.",
                     treatment(profile), selection.launch_skip);
}

std::string calibration_note(const Profile& profile, const profile::Trace& trace) {
  std::set<std::pair<uint32_t, uint32_t>> contexts;
  for (const auto& launch : trace.launches) contexts.insert({launch.process, launch.context});
  std::set<uint32_t> costs;
  std::set<uint32_t> batch_costs;
  uint32_t held_cost = 0;
  std::pair<uint32_t, uint32_t> quick_cost;
  size_t uncalibrated = 0;
  for (const auto& [process, id] : contexts) {
    const auto& known = profile.processes[process].contexts;
    const auto context = known.find(id);
    const bool has_batches = profile.processes[process].probes.has_batches();
    if (context == known.end() || context->second.probe_cost_ns.empty() ||
        (has_batches && context->second.batch_cost_ns.empty())) {
      ++uncalibrated;
    } else {
      const format::Context& own = context->second;
      costs.insert(own.probe_cost_ns.begin(), own.probe_cost_ns.end());
      if (profile.processes[process].probes.has_quick_probes())
        quick_cost = std::max(quick_cost, {own.quick_cost_ns, own.new_lanes_cost_ns});
      if (!has_batches) continue;
      batch_costs.insert(own.batch_cost_ns.begin(), own.batch_cost_ns.end());
      held_cost = std::max(held_cost, own.held_cost_ns);
    }
  }
  if (costs.empty()) {
    return "There was no calibration, so all times include the probes' cost, which makes short "
           "functions look longer than they are.";
  }
  const auto by_sm = [](const std::set<uint32_t>& ns) {
    return ns.size() == 1 ? std::to_string(*ns.begin())
                          : fmt::format("by SM, {} to {}", *ns.begin(), *ns.rbegin());
  };
  std::string note = fmt::format(
      "Function and lane times have the probe's calibrated cost taken out: {} ns a record.",
      by_sm(costs));
  if (const auto [ns, more_ns] = quick_cost; ns != 0) {
    note += fmt::format(
        " For the quick probes, it is {} ns{}.", ns,
        more_ns == 0 ? "" : fmt::format(", or {} where the lanes change", ns + more_ns));
  }
  if (!batch_costs.empty()) {
    note += fmt::format(
        " Where warps batch their records, it is {} ns, and for the last of a batch {}.", held_cost,
        by_sm(batch_costs));
  }
  if (uncalibrated != 0) {
    note += fmt::format(" In {} there was no calibration, and nothing is taken out.",
                        counted(uncalibrated, "context"));
  }
  return note;
}

std::vector<std::string> folding_notes(const profile::Code& code) {
  std::set<std::string> real;
  std::set<std::string> inlined;
  for (profile::FunctionId id = 0; id < code.function_count(); ++id) {
    const profile::SourceFunction& function = code.function(id);
    if (function.folded) (function.inlined ? inlined : real).insert(function.name);
  }
  std::vector<std::string> notes;
  if (!real.empty()) {
    notes.push_back(fmt::format(
        "These functions were folded: {}. Their calls are exact, and their time counts to their "
        "callers, "
        "with what the counting cost. To time one, record with --keep NAME, or with plain --calls.",
        name_list({real.begin(), real.end()})));
  }
  if (!inlined.empty()) {
    notes.push_back(fmt::format(
        "These inlined functions were folded, and count as part of their callers: {}. To show one, "
        "record with --function NAME.",
        name_list({inlined.begin(), inlined.end()})));
  }
  return notes;
}

// Setting the counters up leaves dirty lines in L2, which the first launch may have to write back.
std::vector<std::string> first_launch_notes(const Profile& profile) {
  constexpr double kPointsThatMatter = 3;
  if (profile.processes.empty()) return {};  // Nsight Compute measured it
  std::set<std::string> kernels;
  for (const profile::MeasuredLaunch& launch : profile.measurements.launches) {
    if (launch.number != 1 || launch.passes != 1) continue;
    const auto value = [&](const char* name) { return launch.metrics.find(name).value_or(0); };
    const double written = value("dram__bytes_write.sum");
    const double doubtful = std::min(written, value("device__attribute_l2_cache_size"));
    if (value("dram__throughput.avg.pct_of_peak_sustained_elapsed") * doubtful >
        kPointsThatMatter * (written + value("dram__bytes_read.sum"))) {
      kernels.insert(launch.kernel);
    }
  }
  if (kernels.empty()) return {};
  return {
      fmt::format("DRAM may be over 3 points too high for the first launch of {}, which also "
                  "wrote back what setting up the counters left in L2. --launch-skip 1 leaves "
                  "it out.",
                  name_list({kernels.begin(), kernels.end()}))};
}

}  // namespace

std::vector<std::string> scope_notes(const Profile& profile) {
  if (profile.processes.empty()) {
    return {"The program made no CUDA call, or found no GPU, so nothing was recorded."};
  }
  if (std::ranges::none_of(profile.processes, traces_or_measures)) return {};
  if (std::ranges::all_of(profile.processes,
                          [](const auto& process) { return process.launches.empty(); }) &&
      profile.origin_ns == 0 && profile.measurements.launches.empty() &&
      profile.measurements.sampled.empty() && !may_have_sm_counts(profile) &&
      profile::probes::count_probed_launches(profile) == 0) {
    return {why_nothing_was_traced(profile)};
  }
  std::vector<std::string> notes;
  if (const uint32_t sampling = profile.block_sampling(); sampling > 1) {
    notes.push_back(fmt::format(
        "One block in {0} was traced (--sample-blocks {0}). Counts and times are of those blocks "
        "only, not scaled up. Waves and idle SMs are unknown, since they depend on every block.",
        sampling));
  }
  if (const std::string flags = selection_flags(selection_of(profile)); !flags.empty()) {
    notes.push_back(
        fmt::format("Only the launches selected by{} were {}.", flags, treatment(profile)));
  }
  return notes;
}

std::vector<std::string> method_notes(const Profile& profile, const profile::Trace& trace,
                                      bool has_calls) {
  std::vector<std::string> notes = first_launch_notes(profile);
  const auto& measured = profile.measurements.launches;
  if (!profile.processes.empty() &&
      std::any_of(measured.begin(), measured.end(),
                  [](const auto& launch) { return launch.passes > 1; })) {
    notes.emplace_back(
        "These counters took several passes. Kernel replay restores memory before each, which "
        "leaves L2 with lines to write back, so a short kernel can show more time and DRAM writes "
        "than in the program. `--counters` and `--replay application` are free of that.");
  }
  if (trace.tree.size() == 0) return notes;
  if (profile.code.has_phases()) {
    notes.emplace_back(
        "The times of phases are on the GPU's own clock, so they include the probes.");
  }
  if (has_calls) {
    notes.insert(
        notes.end(),
        {calibration_note(profile, trace),
         "Launch times, waves and idle SMs are on the GPU's own clock, so they include the probes.",
         "Lanes are seen only at calls, returns and exits. Divergence between those points is "
         "invisible, so waiting is a lower bound."});
  }
  std::ranges::move(folding_notes(profile.code), std::back_inserter(notes));
  if (trace.debts.saw_coarse_timer()) {
    notes.emplace_back(
        "This GPU's timer often stood still for a whole probe. Sums over many calls are right, but "
        "one call, or a function that all warps run once at the same moment, can be off by a step "
        "of the timer, which is about 1 us before Hopper.");
  }
  if (trace.tree.folded_recursion()) {
    notes.push_back(
        fmt::format("Recursion beyond depth {}, or in a tree of {} nodes, is folded onto the "
                    "matching ancestor. Call counts stay exact.",
                    profile::CallTree::kMaxRecursionDepth,
                    count_text(profile::CallTree::kMaxNodesWithRecursion)));
  }
  bool has_lines = false;
  for (profile::NodeId id = 0; id < trace.tree.size() && !has_lines; ++id) {
    has_lines = profile.code.function(trace.tree[id].function).definition.line != 0;
  }
  const auto is_library = [&](const auto& kernel) {
    return is_library_kernel(profile.code.function(kernel.first).name);
  };
  if (!has_lines && !std::ranges::all_of(trace.kernels, is_library))
    notes.emplace_back("For files and lines, build the program with -lineinfo.");
  return notes;
}

}  // namespace warpglass::analysis
