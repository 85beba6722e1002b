#include "output/text/explanation.h"

#include <fmt/format.h>

#include "analysis/advice/advice.h"
#include "analysis/advice/missing_evidence.h"
#include "analysis/replay/replay_tables.h"
#include "analysis/wording.h"
#include "output/text/python/text_python.h"
#include "output/text/text_advice.h"
#include "output/text/text_layout.h"
#include "output/text/text_timeline.h"
#include "output/text/text_verdicts.h"

namespace warpglass::output {
namespace {

constexpr size_t kExplainedLosses = 2;
constexpr size_t kExplainedChanges = 5;

void write_time_spent(const analysis::Report& report, Sink& sink) {
  const auto& summary = report.part<analysis::TimelineSummary>();
  const analysis::timeline::GpuUse& use = summary.uses.all;
  write_heading(sink, "Where the time goes");
  write_paragraph(
      sink,
      fmt::format(
          "The program uses CUDA for {}. Kernels take {}, and copies and memsets another {}.{}",
          analysis::duration_text(summary.model.end_ns), analysis::duration_text(use.kernel_ns),
          analysis::duration_text(use.busy_ns - use.kernel_ns), busy_text(summary)));
  if (const std::string model = model_text(report); !model.empty()) write_paragraph(sink, model);
}

void write_leading_kernels(const analysis::Report& report, const analysis::WantedKernels& is_wanted,
                           Sink& sink) {
  const auto& summary = report.part<analysis::TimelineSummary>();
  const auto kernels = analysis::leading_kernels(summary, is_wanted);
  if (kernels.empty()) return;
  write_heading(sink, "The kernels that matter");
  TextTable table({"share", "time", "launches", "<verdict", "DRAM", "SM", "occup."});
  std::vector<std::string_view> names;
  for (const analysis::timeline::KernelTotal* leading : kernels) {
    const analysis::timeline::KernelTotal& kernel = *leading;
    const std::string& name = summary.model.names[kernel.name];
    const analysis::Diagnosis unknown;
    const analysis::Diagnosis* const found = analysis::leading_diagnosis(report, name);
    const analysis::Diagnosis& diagnosis = found != nullptr ? *found : unknown;
    const auto share = analysis::ratio(kernel.times.total_ns, summary.totals.all_kernels.total_ns);
    table.add({analysis::percent_text(share.value_or(0)),
               analysis::duration_text(kernel.times.total_ns),
               analysis::count_text(kernel.times.count),
               diagnosis.verdict_with_figure() + (diagnosis.healthy ? ", healthy" : ""),
               percent_cell(diagnosis.dram), percent_cell(diagnosis.sm, diagnosis.sm_may_be_low),
               percent_cell(diagnosis.occupancy)});
    names.push_back(name);
  }
  table.add_column("<kernel", summary.labels.labels(names, table.room_left()));
  table.write(sink);
}

// What the replay of each kernel showed.
void write_replayed_launches(const analysis::Report& report, Sink& sink) {
  const auto& launches = report.profile.part<profile::Replays>().launches;
  std::vector<std::string_view> names;
  names.reserve(launches.size());
  for (const profile::Replays::Launch& launch : launches) names.emplace_back(launch.kernel);
  const analysis::KernelLabels labels(names);
  for (const profile::Replays::Launch& launch : launches) {
    const analysis::Diagnosis* const diagnosis = analysis::leading_diagnosis(report, launch.kernel);
    if (diagnosis == nullptr) continue;
    std::string text = fmt::format("{}{}: {}. {}{}", labels.label(launch.kernel, 40),
                                   analysis::launch_text(diagnosis->configuration->mean.grid,
                                                         diagnosis->configuration->mean.block),
                                   analysis::printable(diagnosis->verdict), diagnosis->text,
                                   floor_text(*diagnosis));
    if (launch.outcome == format::Outcome::kUnchecked ||
        launch.outcome == format::Outcome::kDiffers)
      text += fmt::format(" In its replay {}.", analysis::outcome_text(launch));
    sink.write("\n");
    write_paragraph(sink, text);
  }
}

void write_best_changes(const analysis::Report& report, const std::vector<std::string>& missing,
                        Sink& sink) {
  write_heading(sink, std::string(kAdviceHeading));
  for (const std::string& sentence : missing) write_paragraph(sink, sentence);
  if (report.part<analysis::Advice>().changes.empty() && missing.empty())
    write_paragraph(sink, "The measurements suggest none.");
  write_changes(report, kExplainedChanges, sink);
}

}  // namespace

void write_explanation_screen(const analysis::Report& report,
                              const analysis::WantedKernels& is_wanted,
                              const std::string& why_stopped, Sink& sink) {
  for (size_t at = 0; at < std::min(report.losses().size(), kExplainedLosses); ++at) {
    write_paragraph(sink, report.losses()[at].text, "! ");
  }
  if (!report.part<analysis::TimelineSummary>().model.empty()) write_time_spent(report, sink);
  write_leading_kernels(report, is_wanted, sink);
  write_replayed_launches(report, sink);
  write_best_changes(report, analysis::missing_evidence(report, is_wanted, why_stopped), sink);
  sink.write("\n");
  write_paragraph(sink,
                  fmt::format("Savings do not add up. For all of it: `warpglass "
                              "report {0}`, or `warpglass view {0}`.",
                              analysis::printable(report.profile.path.string())),
                  "");
}

}  // namespace warpglass::output
