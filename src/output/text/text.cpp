#include "output/text/text.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "analysis/advice/advice.h"
#include "analysis/kernel_labels.h"
#include "analysis/wording.h"
#include "output/text/phases/text_phases.h"
#include "output/text/python/text_python.h"
#include "output/text/source_text.h"
#include "output/text/text_advice.h"
#include "output/text/text_calls.h"
#include "output/text/text_host.h"
#include "output/text/text_launches.h"
#include "output/text/text_layout.h"
#include "output/text/text_limiter.h"
#include "output/text/text_probes.h"
#include "output/text/text_replays.h"
#include "output/text/text_sections.h"
#include "output/text/text_sensors.h"
#include "output/text/text_timeline.h"
#include "output/text/text_verdicts.h"

namespace warpglass::output {
namespace {

using analysis::counted;
using analysis::KernelAnalysis;
using analysis::printable;
using analysis::Report;
using analysis::shortened;

constexpr size_t kMaxLosses = 10;
constexpr size_t kMaxChanges = 8;
constexpr size_t kMaxRemarks = 8;
constexpr size_t kMaxKernelsWithCalls = 4;

std::string devices_text(const std::set<std::string>& devices) {
  if (devices.empty()) return "";
  return ", on " + shortened(printable(fmt::to_string(fmt::join(devices, " and "))), 80);
}

void write_measured_totals(const Report& report, Sink& sink) {
  uint64_t launches = 0;
  for (const auto& measured : report.profile.measurements.launches) launches += measured.launches;
  if (launches == 0) return;
  std::set<std::string_view> kernels;
  std::set<std::string> devices;
  for (const analysis::Configuration& configuration : report.configurations().list) {
    if (configuration.launches == 0) continue;
    kernels.insert(configuration.mean.kernel);
    devices.insert(configuration.mean.device_name);
  }
  devices.erase("");
  write_paragraph(sink,
                  fmt::format("Counters of {} of {}{}{}.", counted(launches, "launch"),
                              counted(kernels.size(), "kernel"), devices_text(devices),
                              report.profile.from_ncu ? ", measured by Nsight Compute" : ""),
                  "");
}

void write_title(const Report& report, Sink& sink) {
  const profile::Profile& profile = report.profile;
  std::string title = "Profile " + shortened(printable(profile.path.string()), 80);
  if (const auto& command = profile.command(); !command.empty()) {
    title += " of " + shortened(printable(fmt::to_string(fmt::join(command, " "))), 80);
  }
  if (!profile.ncu_program.empty()) title += " of " + shortened(printable(profile.ncu_program), 80);
  write_paragraph(sink, title, "");
  write_timeline_title(report, sink);
  write_measured_totals(report, sink);
  if (report.trace().launches.empty()) return;

  std::set<std::string> devices;
  for (const profile::RecordedProcess& process : profile.processes) {
    for (const auto& [id, context] : process.contexts) devices.insert(context.device_name);
  }
  uint64_t records = 0;
  for (const profile::TracedLaunch& launch : report.trace().launches) records += launch.records;
  std::string totals =
      fmt::format("{} of {}, {}", counted(report.trace().launches.size(), "launch"),
                  counted(report.kernels().size(), "kernel"), counted(records, "record"));
  const auto traced =
      static_cast<size_t>(std::ranges::count_if(profile.processes, [](const auto& process) {
        return process.description.task == format::Task::kCalls;
      }));
  if (traced > 1 && profile.processes_of_program() > 1) totals += ", " + counted(traced, "process");
  if (traced != profile.processes.size()) totals = "Calls of " + totals;
  write_paragraph(sink, totals + devices_text(devices) + ".", "");
}

void write_losses(const std::vector<analysis::LossRow>& losses, Sink& sink) {
  if (losses.empty()) return;
  write_heading(sink, analysis::is_complete(losses) ? "Losses: the counts are still whole"
                                                    : "Losses: this profile is incomplete");
  const size_t shown = std::min(losses.size(), kMaxLosses);
  for (size_t i = 0; i < shown; ++i) write_paragraph(sink, losses[i].text, "  - ");
  write_omission(sink, losses.size() - shown, "more loss", "losses");
}

void write_advice(const Report& report, Sink& sink) {
  if (!report.part<analysis::Advice>().changes.empty()) {
    write_heading(sink, std::string(kAdviceHeading));
    write_omission(sink, write_changes(report, kMaxChanges, sink), "lesser change", "advice");
  }
  size_t remarks = 0;
  for (const analysis::Finding& finding : report.findings()) {
    if (!finding.is_remark()) continue;
    if (remarks == 0) write_heading(sink, "Remarks");
    if (++remarks <= kMaxRemarks) write_paragraph(sink, finding.text, "  - ");
  }
  write_omission(sink, remarks - std::min(remarks, kMaxRemarks), "more remark", "findings");
}

bool has_inlined_function(const KernelAnalysis* kernel) {
  return std::ranges::any_of(kernel->functions,
                             [](const auto& row) { return row.function->inlined; });
}

void write_calls(const std::vector<KernelAnalysis>& kernels, Sink& sink) {
  // A kernel without calls has a tree of one row, so those with calls get the room first.
  std::vector<const KernelAnalysis*> shown;
  for (const KernelAnalysis& kernel : kernels) {
    if (!kernel.tree.empty() && !kernel.has_phases) shown.push_back(&kernel);
  }
  std::ranges::stable_sort(shown, std::greater{}, &KernelAnalysis::makes_calls);
  const size_t omitted = shown.size() - std::min(shown.size(), kMaxKernelsWithCalls);
  shown.resize(shown.size() - omitted);
  if (shown.empty()) return;

  write_heading(sink, "Call tree");
  write_paragraph(sink,
                  "Calls and times are summed over threads; a thread that waits is charged where "
                  "it waits. Warp: the share of the warps' running time, with callees. Lanes: mean "
                  "active lanes, without callees.");
  for (const KernelAnalysis* kernel : shown) {
    sink.write("\n");
    write_call_tree(*kernel, sink);
  }
  write_omission(sink, omitted, "more kernel", "tree");
  if (std::ranges::any_of(shown, has_inlined_function)) {
    write_paragraph(
        sink,
        "The calls of an inlined function are entries into its code: see docs/reference/calls.md.");
  }

  for (const KernelAnalysis* kernel : shown) {
    write_heading(sink, "Functions of " + analysis::short_name(kernel->name, 80));
    if (kernel == shown[0]) {
      write_paragraph(sink,
                      "Here warp is without callees. Per call: the lanes that call together.");
    }
    write_function_list(*kernel, sink);
  }
  write_omission(sink, omitted, "more kernel", "functions");
}

}  // namespace

void write_text(const Report& report, Sink& sink) {
  write_title(report, sink);
  for (const std::string& note : report.scope()) write_paragraph(sink, note, "");
  write_losses(report.losses(), sink);
  write_advice(report, sink);
  write_python(report, sink);
  write_memory(report, sink);
  write_kernel_times(report, sink);
  write_verdicts(report, sink);
  write_timeline_tables(report, sink);
  write_sensors(report, sink);
  write_hot_lines(report.sources(), sink);
  write_sections(report, sink);
  write_replays(report, sink);
  write_limiter(report, sink);
  if (!report.trace().launches.empty()) {
    write_launches(report, sink);
    write_phases(report, sink);
    write_lanes(report, sink);
    write_waves(report, sink);
    write_calls(report.kernels(), sink);
  }
  write_probes(report, sink);
  write_host(report, sink);
  if (!report.method().empty()) write_heading(sink, "Notes");
  for (const std::string& note : report.method()) write_paragraph(sink, note, "  - ");
}

}  // namespace warpglass::output
