#include "output/text/text_live.h"

#include <fmt/format.h>

#include "analysis/kernel_labels.h"
#include "analysis/wording.h"
#include "output/text/text_layout.h"
#include "profile/live/live_counters.h"
#include "profile/timeline/whole_timeline.h"

namespace warpglass::output {
namespace {

using profile::live::LiveKernel;

constexpr size_t kMaxUnjudgedRows = 10;

void write_unjudged(const analysis::Report& report, const std::vector<const LiveKernel*>& kernels,
                    Sink& sink) {
  using analysis::count_text;
  TextTable table({"time", "judged", "overlapped", "too short", "unsampled", "DRAM/SM/occup."});
  const size_t shown = std::min(kernels.size(), kMaxUnjudgedRows);
  for (size_t i = 0; i < shown; ++i) {
    const LiveKernel& kernel = *kernels[i];
    const auto& [dram, sm, occupancy] = kernel.beside_others;
    table.add(
        {analysis::duration_text(kernel.total_ns), count_text(kernel.judged),
         count_text(kernel.overlapped), count_text(kernel.too_short), count_text(kernel.unsampled),
         dram && sm && occupancy ? fmt::format("{:.0f}/{:.0f}/{:.0f}%", *dram, *sm, *occupancy)
                                 : "-"});
  }
  std::vector<std::string_view> names;
  names.reserve(shown);
  for (size_t i = 0; i < shown; ++i) {
    names.emplace_back(profile::timeline::timeline_of(report.profile).names[kernels[i]->name]);
  }
  table.add_column("<kernel", analysis::short_names(names, table.room_left()));
  table.write(sink);
  write_omission(sink, kernels.size() - shown, "shorter kernel", "live_coverage");
}

}  // namespace

void write_live_coverage(const analysis::Report& report, Sink& sink) {
  const auto& counters = report.profile.part<profile::live::LiveCounters>();
  if (counters.kernels.empty()) return;
  LiveKernel all;
  std::vector<const LiveKernel*> unjudged;
  for (const LiveKernel& kernel : counters.kernels) {
    for (const auto count : {&LiveKernel::judged, &LiveKernel::overlapped, &LiveKernel::too_short,
                             &LiveKernel::unsampled}) {
      all.*count += kernel.*count;
    }
    if (kernel.judged != kernel.launches()) unjudged.push_back(&kernel);
  }
  std::string text = fmt::format(
      "The whole GPU's counters were sampled every {}, which gives a verdict on {} of {}.",
      analysis::duration_text(counters.interval_ns), analysis::count_text(all.judged),
      analysis::counted(all.launches(), "launch"));
  if (all.overlapped != 0) {
    text += " Work that overlaps cannot be told apart; its figures below are the whole GPU's.";
  }
  if (all.too_short != 0) {
    text += " For those too short to have samples of their own, use --counters.";
  }
  if (all.unsampled != 0) text += " Unsampled ones ran while samples were lost or not taken.";
  write_heading(sink, "Live counters");
  write_paragraph(sink, text);
  if (!unjudged.empty()) write_unjudged(report, unjudged, sink);
}

}  // namespace warpglass::output
