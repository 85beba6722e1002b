#include "output/text/text_sm_counts.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "analysis/kernel_labels.h"
#include "analysis/wording.h"
#include "output/text/text_layout.h"
#include "profile/counters/sm_counts.h"

namespace warpglass::output {

void write_sm_counts(const analysis::Report& report, Sink& sink) {
  using analysis::count_text;
  constexpr size_t kMaxRows = 40;
  const auto& sums = report.profile.part<profile::SmCountSums>().sums;
  if (sums.empty()) return;
  TextTable table({"<kernel", "<metric", "least", "mean", "most", "on SM", "SMs at 0"});
  size_t rows = 0;
  for (const auto& [key, sum] : sums) {
    if (rows++ == kMaxRows) break;
    const std::vector<uint64_t>& counts = sum.by_sm;
    const auto most = std::max_element(counts.begin(), counts.end());
    std::string_view metric = key.metric;
    if (constexpr std::string_view kPrefix = "smsp__sass_"; metric.starts_with(kPrefix)) {
      metric.remove_prefix(kPrefix.size());
    }
    table.add(
        {analysis::short_name(key.kernel, 24), analysis::shortened(analysis::printable(metric), 40),
         count_text(*std::min_element(counts.begin(), counts.end())),
         count_text(std::accumulate(counts.begin(), counts.end(), uint64_t{0}) / counts.size()),
         count_text(*most), std::to_string(most - counts.begin()),
         std::to_string(std::count(counts.begin(), counts.end(), 0))});
  }
  write_heading(sink, "Counts for each SM");
  write_paragraph(sink, "Summed over each kernel's launches. The table sm_metrics has every SM.");
  table.write(sink);
  write_omission(sink, sums.size() - std::min(sums.size(), kMaxRows), "more row", "sm_metrics");
}

}  // namespace warpglass::output
