#include "output/text/text_verdicts.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "analysis/kernel_labels.h"
#include "analysis/wording.h"
#include "output/text/text_layout.h"
#include "output/text/text_live.h"

namespace warpglass::output {
namespace {

using analysis::Diagnosis;
using analysis::printable;

constexpr size_t kMaxVerdictRows = 60;
constexpr size_t kMaxExplained = 10;
constexpr size_t kMaxCures = 3;

std::string first_step(const Diagnosis& diagnosis) {
  if (diagnosis.healthy) return "healthy";
  if (diagnosis.cures.empty()) return "-";
  return analysis::shortened(printable(diagnosis.cures[0].name), 20);
}

void write_verdict_table(std::span<const Diagnosis> shown, Sink& sink) {
  TextTable table({"id", "<verdict", "DRAM", "SM", "occup.", "time", "<first cure"});
  for (const Diagnosis& diagnosis : shown) {
    const std::optional<double> total_ns = diagnosis.configuration->total_ns;
    table.add({std::to_string(diagnosis.configuration->id),
               analysis::shortened(diagnosis.verdict_with_figure(), 24),
               percent_cell(diagnosis.dram), percent_cell(diagnosis.sm, diagnosis.sm_may_be_low),
               percent_cell(diagnosis.occupancy),
               total_ns ? rules::quantity_text(*total_ns, "ns") : "-", first_step(diagnosis)});
  }
  std::map<std::string_view, size_t> uses;
  std::vector<std::string_view> kernels;
  for (const Diagnosis& diagnosis : shown)
    ++uses[kernels.emplace_back(diagnosis.configuration->mean.kernel)];
  const analysis::KernelLabels labels(kernels);
  std::vector<std::string> names;
  const size_t room = table.room_left();
  for (const Diagnosis& diagnosis : shown) {
    const profile::MeasuredLaunch& launch = diagnosis.configuration->mean;
    const std::string shape =
        uses[launch.kernel] > 1 ? " " + analysis::launch_text(launch.grid, launch.block) : "";
    names.push_back(labels.label(launch.kernel, room - std::min(shape.size(), room / 2)) + shape);
  }
  table.add_column("<kernel", names);
  table.write(sink);
}

std::string kernel_title(const Diagnosis& diagnosis) {
  const auto& [id, mean, launches, total_ns] = *diagnosis.configuration;
  std::string title = fmt::format("{}. {}", id, analysis::short_name(mean.kernel, 60));
  if (mean.grid[0] != 0) title += " " + analysis::launch_text(mean.grid, mean.block);
  if (launches > 1) title += ", " + analysis::counted(launches, "launch");
  if (diagnosis.verdict != analysis::kNoVerdict) title += ": " + printable(diagnosis.verdict);
  return title;
}

void write_explanation(const Diagnosis& diagnosis, Sink& sink) {
  sink.write("\n");
  write_paragraph(sink, kernel_title(diagnosis));
  if (diagnosis.verdict != analysis::kNoVerdict)
    write_paragraph(sink, diagnosis.text + floor_text(diagnosis), "     ");
  const size_t shown = std::min(diagnosis.cures.size(), kMaxCures);
  for (const analysis::Remedy& cure : std::span(diagnosis.cures).first(shown)) {
    const std::string place = cure.line ? " at " + analysis::source_text(cure.line->source) : "";
    write_paragraph(
        sink,
        fmt::format("{}{}, about {:.1f}x{}: {} {}", printable(cure.name), place, cure.gain,
                    cure.is_measured ? " (measured)" : " (estimated)", cure.evidence, cure.advice),
        "     - ");
  }
  write_omission(sink, diagnosis.cures.size() - shown, "lesser cure", "cures");
}

void write_diagnoses(const analysis::Report& report, Sink& sink) {
  const std::span<const Diagnosis> all = report.diagnoses();
  const auto has_verdict = [](const Diagnosis& one) { return one.verdict != analysis::kNoVerdict; };
  const auto says_something = [&](const Diagnosis& one) {
    return has_verdict(one) || !one.cures.empty();
  };
  const size_t explicable = std::count_if(all.begin(), all.end(), says_something);
  if (explicable == 0) return;
  if (std::any_of(all.begin(), all.end(), has_verdict)) {
    write_heading(sink, "Verdicts");
    const size_t shown = std::min(all.size(), kMaxVerdictRows);
    write_verdict_table(all.first(shown), sink);
    write_omission(sink, all.size() - shown, "shorter kernel", "verdicts");
  } else {
    write_heading(sink, "Cures");
  }
  size_t explained = 0;
  for (const Diagnosis& diagnosis : all) {
    if (says_something(diagnosis) && explained++ < kMaxExplained)
      write_explanation(diagnosis, sink);
  }
  if (explicable <= kMaxExplained) return;
  sink.write("\n");
  write_omission(sink, explicable - kMaxExplained, "shorter kernel", "cures");
}

}  // namespace

std::string percent_cell(std::optional<double> percent, bool may_be_low) {
  return percent ? fmt::format("{:.0f}%{}", *percent, may_be_low ? "+" : "") : "-";
}

std::string floor_text(const Diagnosis& diagnosis) {
  const auto ns =
      analysis::whole(diagnosis.configuration->mean.metrics.find("gpu__time_duration.sum"));
  const auto floor_ns = analysis::whole(diagnosis.floor_ns);
  if (!ns || !floor_ns || *floor_ns == 0) return "";
  return fmt::format(" A launch takes {}, and its bytes and FLOPs need {} at the GPU's peak rates.",
                     analysis::duration_text(*ns), analysis::duration_text(*floor_ns));
}

void write_verdicts(const analysis::Report& report, Sink& sink) {
  write_diagnoses(report, sink);
  write_live_coverage(report, sink);
}

}  // namespace warpglass::output
