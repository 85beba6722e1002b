#include "output/text/text_limiter.h"

#include <algorithm>
#include <span>

#include "analysis/kernel_labels.h"
#include "analysis/limiter/limiter_report.h"
#include "analysis/wording.h"
#include "output/text/text_layout.h"

namespace warpglass::output {
namespace {

using LimiterRows = std::span<const analysis::LimiterRow>;

void write_limiter_times(LimiterRows rows, Sink& sink) {
  constexpr size_t kMostShown = 20;
  if (rows.empty()) return;
  const LimiterRows shown = rows.first(std::min(rows.size(), kMostShown));
  write_paragraph(sink,
                  "Medians of repeated runs, with warm caches. Both versions keep the barriers, "
                  "shared memory and index arithmetic: common is the time of those alone.");
  sink.write("\n");
  TextTable table({"full", "memory only", "math only", "common", "<verdict", "grid", "block"});
  for (const analysis::LimiterRow& row : shown) {
    const format::LimiterRun& run = *row.run;
    table.add({analysis::duration_text(run.full_ns), analysis::duration_text(run.memory_only_ns),
               analysis::duration_text(run.math_only_ns), analysis::duration_text(run.common_ns),
               std::string(limit_name(row.limit)), analysis::dimensions_text(run.grid),
               analysis::dimensions_text(run.block)});
  }
  std::vector<std::string_view> names;
  for (const auto& row : shown) names.emplace_back(row.kernel);
  table.add_column("<kernel", analysis::short_names(names, table.room_left()));
  table.write(sink);
  write_omission(sink, rows.size() - shown.size(), "shorter launch", "limiter");
}

void write_limiter_refusals(LimiterRows rows, Sink& sink) {
  constexpr size_t kMostShown = 10;
  const LimiterRows shown = rows.first(std::min(rows.size(), kMostShown));
  for (const analysis::LimiterRow& row : shown) write_paragraph(sink, row.text, "  - ");
  write_omission(sink, rows.size() - shown.size(), "more declined launch", "limiter");
}

}  // namespace

void write_limiter(const analysis::Report& report, Sink& sink) {
  const LimiterRows rows = report.part<analysis::LimiterReport>().rows;
  if (rows.empty()) return;
  const auto declined =
      std::ranges::find(rows, analysis::Limit::kDeclined, &analysis::LimiterRow::limit);
  write_heading(sink, "Limiter experiment");
  write_limiter_times({rows.begin(), declined}, sink);
  if (declined != rows.begin() && declined != rows.end()) sink.write("\n");
  write_limiter_refusals({declined, rows.end()}, sink);
}

}  // namespace warpglass::output
