#pragma once

#include "analysis/report.h"
#include "analysis/table.h"

namespace warpglass::analysis {

// The same tables whatever the profile holds, up to the reach `last` and ordered by reach.
std::vector<Table> report_tables(const Report& report, Reach last = Reach::kExports);

std::vector<std::string_view> table_names();

// Hands each table of these names to `write`, which must visit its rows once. Gives the sentences
// that the user should see, since a bare table cannot say that it is sampled or incomplete.
// No name means `functions`, or for a timeline without traced calls `kernel_times`.
// Throws Error for an unknown name, before it opens the profile.
std::vector<std::string> export_tables(const std::filesystem::path& profile,
                                       std::vector<std::string> names,
                                       const std::function<void(const Table&)>& write,
                                       const std::vector<std::string>& rule_folders = {},
                                       const profile::RankChoice& ranks = {});

}  // namespace warpglass::analysis
