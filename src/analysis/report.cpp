#include "analysis/report.h"

#include <fmt/format.h>

#include "analysis/calls/balance_advice.h"
#include "analysis/chosen_launches.h"
#include "analysis/counters/diagnosis_tables.h"
#include "analysis/counters/occupancy.h"
#include "analysis/counters/sm_metrics.h"
#include "analysis/counters/waves.h"
#include "analysis/host/host_report.h"
#include "analysis/launches.h"
#include "analysis/limiter/limiter_report.h"
#include "analysis/live/live_coverage.h"
#include "analysis/notes.h"
#include "analysis/probes/probe_report.h"
#include "analysis/sensors/sensor_report.h"
#include "analysis/source/source_tables.h"
#include "analysis/timeline/summary.h"
#include "analysis/unfinished_runs.h"
#include "analysis/wording.h"
#include "profile/calls/replay.h"

namespace warpglass::analysis {
namespace {

template <typename T>
void append(std::vector<T>& list, std::vector<T> more) {
  std::move(more.begin(), more.end(), std::back_inserter(list));
}

std::vector<std::string> printable_lines(std::vector<std::string> lines) {
  for (std::string& line : lines) line = printable(line);
  return lines;
}

template <typename T>
void add_part(Report& report) {
  report.parts.push_back(std::make_shared<T>(report));
}

void add_parts(Report& report) {
  add_part<TimelineSummary>(report);
  add_part<SensorReport>(report);
  add_part<LiveCoverage>(report);
  add_part<SmMetrics>(report);
  add_part<HostReport>(report);
  add_part<LimiterReport>(report);
  add_part<ProbeReport>(report);
}

}  // namespace

Report::Report() { add_parts(*this); }

Report::Report(const std::filesystem::path& path, const std::vector<std::string>& rule_folders,
               const profile::LaunchChoice& choice)
    : Report(path, rules::load_rules(rule_folders), choice) {}

Report::Report(const std::filesystem::path& path, rules::RuleSet loaded_rules,
               const profile::LaunchChoice& choice)
    : rules(std::move(loaded_rules)),
      profile(open_chosen(path, choice)),
      trace(profile::replay(profile)),
      losses(find_losses(profile, &trace)),
      scope(profile.from_ncu ? printable_lines(profile.import_notes) : scope_notes(profile)),
      method(method_notes(profile, trace)),
      kernels(analyse_kernels(profile, trace)),
      sources(source_pages(profile)),
      configurations(merge_launches(profile.measurements)),
      diagnoses(diagnose(rules, configurations, sources)),
      findings(verdict_findings(diagnoses)) {
  if (profile.ncu_cut_line != 0) {
    losses.push_back(
        {.kind = "file_cut",
         .subject = profile.path.filename(),
         .text = fmt::format("Line {} is cut short, so the file may lack values and launches.",
                             profile.ncu_cut_line)});
  }
  append(findings, find_findings(kernels));
  append(scope, summed_notes(diagnoses, NoteKind::kWhyNoVerdict));
  append(method, summed_notes(diagnoses, NoteKind::kCaveat));
  add_parts(*this);
  append(scope, choice_notes(profile));
  append(scope, unfinished_run_notes(path));
}

std::vector<Table> Report::tables() const {
  std::vector<Table> tables{losses_table(losses),   launches_table(profile, trace, configurations),
                            tree_table(kernels),    functions_table(kernels),
                            lanes_table(kernels),   waves_table(kernels),
                            balance_table(kernels), occupancy_table(profile.measurements)};
  append(tables, diagnosis_tables(rules, diagnoses));
  append(tables, source_tables(sources));
  for (const auto& part : parts) append(tables, part->tables());
  return tables;
}

std::vector<Table> Report::all_tables() const {
  std::vector<Table> all = tables();
  all.push_back(findings_table(findings));
  all.push_back(occupancy_curves_table(profile.measurements));
  all.push_back(metrics_table(profile.measurements, configurations));
  append(all, source_detail_tables(sources));
  for (const auto& part : parts) append(all, part->long_tables());
  return all;
}

}  // namespace warpglass::analysis
