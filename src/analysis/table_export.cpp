#include "analysis/table_export.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "analysis/calls/threads.h"
#include "analysis/notes.h"
#include "analysis/report.h"
#include "analysis/timeline/interval_tables.h"
#include "analysis/wording.h"
#include "base/error.h"

namespace warpglass::analysis {
namespace {

std::vector<std::string> caveats(const profile::Profile& profile, const profile::Trace& trace,
                                 std::vector<std::string> lines) {
  const std::vector<LossRow> losses = find_losses(profile, &trace);
  if (!is_complete(losses)) {
    lines.push_back(fmt::format("The profile is incomplete. {}\n  `--table losses` lists {}.",
                                losses[0].text, losses.size() == 1 ? "this" : "all losses"));
  }
  return lines;
}

}  // namespace

std::vector<std::string_view> table_names() {
  const Report empty;
  std::vector<std::string_view> names;
  for (const Table& table : empty.all_tables()) names.push_back(table.name);
  names.insert(names.end(), {"threads", "timeline", "tracks", "intervals", "track_samples"});
  return names;
}

std::vector<std::string> export_table(const std::filesystem::path& profile, std::string_view name,
                                      const std::function<void(const Table&)>& write,
                                      const std::vector<std::string>& rule_folders) {
  const std::vector<std::string_view> names = table_names();
  if (!name.empty() && std::ranges::find(names, name) == names.end()) {
    fail("there is no table named '{}'.\n  The tables are: {}.", printable(name),
         fmt::join(names, ", "));
  }
  if (name == "threads" || name == "timeline") {
    const profile::Profile opened = profile::open_profile(profile);
    profile::Trace trace;
    write(name == "threads" ? threads_table(opened, trace) : timeline_table(opened, trace));
    return caveats(opened, trace,
                   opened.from_ncu ? std::vector<std::string>() : scope_notes(opened));
  }
  const Report report(profile, rule_folders);
  const timeline::IntervalCut whole(profile::timeline::timeline_of(report.profile), {}, UINT64_MAX);
  std::vector<Table> tables = report.all_tables();
  tables.insert(tables.end(), {timeline::tracks_table(whole.timeline()), intervals_table(whole),
                               track_samples_table(whole)});
  if (name.empty()) {
    name = report.kernels.empty() && !whole.timeline().empty() ? "kernel_times" : "functions";
  }
  write(*std::ranges::find(tables, name, &Table::name));
  std::vector<std::string> lines = caveats(report.profile, report.trace, report.scope);
  if (name == "functions" && report.kernels.empty() && !report.diagnoses.empty()) {
    lines.emplace_back("The profile has no traced calls. Try `--table verdicts`.");
  }
  return lines;
}

}  // namespace warpglass::analysis
