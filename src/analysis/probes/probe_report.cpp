#include "analysis/probes/probe_report.h"

#include <fmt/format.h>

#include "analysis/kernel_labels.h"
#include "analysis/wording.h"

namespace warpglass::analysis {
namespace {

void add_probe_losses(const ProbeSums& sums, std::vector<LossRow>& losses) {
  const std::string probe =
      fmt::format("In {}, the probe {}", short_name(sums.kernel->name), printable(sums.file->name));
  const auto add = [&](std::string_view kind, uint64_t count, const std::string& text) {
    losses.insert(losses.begin(),
                  {.kind = kind, .subject = sums.kernel->name, .count = count, .text = text});
  };
  for (const auto& [reason, count] : sums.file->sites.skipped) {
    add("probe_sites_skipped", count,
        fmt::format("{} is missing at {}: {}.", probe, counted(count, "place"), printable(reason)));
  }
  for (const FigureSums& each : sums.figures) {
    const uint64_t lost = each.rows->lost;
    if (lost == 0) continue;
    if (each.figure->kind == FigureKind::kRecords) {
      add("probe_records_dropped", lost,
          fmt::format(
              "{} dropped {} of {}, for which a launch had no room. --buffer-size gives more.",
              probe, counted(lost, "record"), printable(each.figure->name)));
    } else {
      add("probe_rows_dropped", lost,
          fmt::format("{} lacks {} for the last {}s of {}: there were too many.", probe,
                      printable(each.figure->name), rows_name(*each.figure),
                      counted(lost, "launch")));
    }
  }
}

}  // namespace

std::string_view rows_name(const Figure& figure) {
  constexpr std::array<std::string_view, 5> kNames{"site", "instruction", "warp", "block", "sm"};
  return figure.kind == FigureKind::kRecords ? "record"
                                             : kNames.at(static_cast<size_t>(figure.rows));
}

ProbeReport::ProbeReport(const Report& report)
    : sums_(sum_probes(report.profile.part<profile::probes::ProbeResults>())) {}

void ProbeReport::add_losses(std::vector<LossRow>& losses) const {
  for (const ProbeSums& sums : sums_) add_probe_losses(sums, losses);
}

void ProbeReport::add_notes(std::vector<std::string>& notes) const {
  if (std::ranges::any_of(sums_,
                          [](const auto& sums) { return sums.kernel->detached_launches > 0; }))
    notes.emplace_back(
        "The probes' figures are of the probed launches only, and are not scaled up.");
}

}  // namespace warpglass::analysis
