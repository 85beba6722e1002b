#include "output/text/phases/text_phases.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "analysis/kernel_labels.h"
#include "analysis/phases/phase_report.h"
#include "output/text/text_layout.h"

namespace warpglass::output {
namespace {

using analysis::PhaseRow;

constexpr size_t kMostKernelsWithPhases = 4;
constexpr size_t kMostPhases = 16;
constexpr double kLeastPhaseShare = 0.01;
constexpr uint32_t kLongestQuickProbeNs = 80;

std::string mean_text(uint64_t total_ns, uint64_t count) {
  return analysis::duration_text((total_ns + count / 2) / std::max<uint64_t>(count, 1));
}

std::string phase_label(const PhaseRow& row, size_t width) {
  std::string label = analysis::printable(row.path);
  if (!row.ended_by.empty()) label += fmt::format(" (by '{}')", row.ended_by);
  const std::string line = analysis::source_text(row.site->source);
  label += line.empty() ? fmt::format("  +{:#x}", row.site->offset) : "  " + line;
  const std::string function =
      row.function.empty() ? "" : " in " + analysis::short_name(row.function);
  return analysis::text_width(label + function) <= width ? label + function : label;
}

void write_loops(const analysis::Role& role, Sink& sink) {
  for (const analysis::LoopRow& loop : role.loops) {
    if (loop.share < kLeastPhaseShare || !loop.iterations) continue;
    const analysis::PhaseSum& runs = *loop.iterations;
    const std::string range = runs.fewest_entries == runs.most_entries
                                  ? ""
                                  : analysis::count_text(runs.fewest_entries) + " to ";
    write_paragraph(
        sink, fmt::format("A warp runs {}{} of {}, of {} each.", range,
                          analysis::counted(runs.most_entries, "iteration"),
                          analysis::printable(loop.path), mean_text(loop.warp_ns, runs.entries)));
  }
}

void write_role(const analysis::Role& role, Sink& sink) {
  std::vector<const PhaseRow*> shown;
  for (const PhaseRow& row : role.phases) {
    if (row.share >= kLeastPhaseShare) shown.push_back(&row);
  }
  std::ranges::stable_sort(shown, std::greater{}, &PhaseRow::share);
  shown.resize(std::min(shown.size(), kMostPhases));
  std::ranges::sort(shown);

  sink.write("\n");
  write_paragraph(sink,
                  fmt::format("Role '{}', {}:", role.name, analysis::counted(role.warps, "warp")));
  TextTable table({"share", "each", "running", "exposed"});
  for (const PhaseRow* row : shown) {
    table.add({share_text(row->share), mean_text(row->sum.warp_ns, row->sum.entries),
               share_text(row->running_share), share_text(row->exposed_share)});
  }
  std::vector<std::string> labels;
  labels.reserve(shown.size());
  for (const PhaseRow* row : shown) labels.push_back(phase_label(*row, table.room_left()));
  table.add_column("<phase", labels);
  table.write(sink);
  write_omission(sink, role.phases.size() - shown.size(), "shorter phase", "phases");
  write_loops(role, sink);
}

}  // namespace

void write_phases(const analysis::Report& report, Sink& sink) {
  const std::span all(report.part<analysis::PhaseReport>().kernels);
  const std::span shown = all.first(std::min(all.size(), kMostKernelsWithPhases));
  for (const analysis::KernelPhases& kernel : shown) {
    write_heading(sink, "Phases of " + analysis::short_name(kernel.kernel->name, 80));
    if (&kernel == shown.data()) {
      write_paragraph(
          sink,
          "Share is of the role's time. Running is the share in which the products that "
          "a phase starts may have run. Exposed is the share of the SMs' time in which "
          "no product is known to have run.");
    }
    if (kernel.probe_ns > kLongestQuickProbeNs) {
      write_paragraph(
          sink,
          fmt::format(
              "This kernel has the slower kind of probe, which adds {} or more to each phase.",
              analysis::duration_text(kernel.probe_ns)));
    }
    for (const analysis::Role& role : kernel.roles) write_role(role, sink);
  }
  write_omission(sink, all.size() - shown.size(), "shorter kernel", "phases");
}

}  // namespace warpglass::output
