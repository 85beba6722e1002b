#include "analysis/tables.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "analysis/job/job_sums.h"
#include "analysis/wording.h"
#include "base/error.h"

namespace warpglass::analysis {

// It declares the function too, so that a file of tables needs no header.
#define ADD_TABLES(function, topic)           \
  std::vector<Table> function(const Report&); \
  add(function(report), topic)

std::vector<Table> report_tables(const Report& report, Reach last) {
  std::vector<Table> all;
  const auto add = [&](std::vector<Table> tables, std::string_view topic) {
    for (Table& table : tables) {
      table.topic = topic;
      if (table.reach <= last) all.push_back(std::move(table));
    }
  };
  ADD_TABLES(advice_tables, "Advice and losses");
  ADD_TABLES(launch_tables, "Launches");
  ADD_TABLES(call_tables, "Traced calls");
  ADD_TABLES(thread_tables, "Traced calls");
  ADD_TABLES(phase_tables, "Phases");
  ADD_TABLES(diagnosis_tables, "Counters");
  ADD_TABLES(occupancy_tables, "Counters");
  ADD_TABLES(source_tables, "Samples by source line");
  ADD_TABLES(summary_tables, "The timeline");
  ADD_TABLES(interval_tables, "The timeline");
  ADD_TABLES(job_tables, "The ranks of a job");
  ADD_TABLES(sensor_tables, "Power and clocks");
  ADD_TABLES(live_tables, "Counters");
  ADD_TABLES(host_tables, "The host");
  ADD_TABLES(python_tables, "Python and memory");
  ADD_TABLES(limiter_tables, "The limiter");
  ADD_TABLES(replay_tables, "Replays");
  ADD_TABLES(probe_tables, "Probes");
  std::ranges::stable_sort(all, {}, &Table::reach);
  return all;
}

std::vector<std::string_view> table_names() {
  const Report empty;
  std::vector<std::string_view> names;
  for (const Table& table : report_tables(empty)) names.push_back(table.name);
  return names;
}

std::vector<std::string> export_tables(const std::filesystem::path& profile,
                                       std::vector<std::string> names,
                                       const std::function<void(const Table&)>& write,
                                       const std::vector<std::string>& rule_folders,
                                       const profile::RankChoice& ranks) {
  const std::vector<std::string_view> known = table_names();
  for (const std::string& name : names) {
    if (std::ranges::find(known, name) == known.end())
      fail("there is no table named '{}'.\n  The tables are: {}.", printable(name),
           fmt::join(known, ", "));
  }
  const Report report(profile, rule_folders, {.ranks = ranks});
  if (names.empty())
    names.emplace_back(!report.job().model().empty() && report.kernels().empty() ? "kernel_times"
                                                                                 : "functions");
  const std::vector<Table> tables = report_tables(report);
  for (const std::string& name : names) write(*std::ranges::find(tables, name, &Table::name));
  std::vector<std::string> lines = report.scope();
  if (const std::vector<LossRow> losses = report.losses_so_far(); !is_complete(losses)) {
    lines.push_back(fmt::format("The profile is incomplete. {}\n  `--table losses` lists {}.",
                                losses[0].text, losses.size() == 1 ? "this" : "all losses"));
  }
  if (names == std::vector<std::string>{"functions"} && report.kernels().empty() &&
      !report.diagnoses().empty()) {
    lines.emplace_back("The profile has no traced calls. Try `--table verdicts`.");
  }
  return lines;
}

}  // namespace warpglass::analysis
