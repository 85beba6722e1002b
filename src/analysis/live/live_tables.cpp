#include "analysis/declare_table.h"
#include "analysis/report.h"
#include "analysis/wording.h"
#include "profile/live/live_counters.h"
#include "profile/timeline/whole_timeline.h"

namespace warpglass::analysis {

std::vector<Table> live_tables(const Report& report) {
  return {declare_table<OfKernel<profile::live::LiveKernel>>(
      {"live_coverage",
       "It has a row for each kernel, grid, block and GPU in a run with live counters. It says "
       "which launches have a verdict, and why the others have none."},
      {kKernelColumn,
       COLUMN(grid, dimensions_text(row->detail->grid), "The grid has this size in blocks."),
       COLUMN(block, dimensions_text(row->detail->block), "A block has this size in threads."),
       COLUMN(gpu, row->gpu, "The launches ran on this row of `gpus`."),
       COLUMN(launches, row->launches(), "There were this many launches."),
       COLUMN(total_ns, row->total_ns, "They took this long in all."),
       COLUMN(judged, row->judged,
              "This many had samples of their own, on which the verdict rests."),
       COLUMN(overlapped, row->overlapped, "This many ran at the same time as other work."),
       COLUMN(too_short, row->too_short, "This many were too short to have samples of their own."),
       COLUMN(unsampled, row->unsampled,
              "This many ran while samples were lost, or none were taken."),
       COLUMN(sampled_ns, static_cast<uint64_t>(row->sampled_ns),
              "The judged launches' samples cover this much time."),
       COLUMN(overlap_dram_pct, row->beside_others.dram,
              "During the overlapped launches, the GPU's DRAM worked at this part of its peak."),
       COLUMN(overlap_sm_pct, row->beside_others.sm,
              "Its SMs then worked at this part of their peak."),
       COLUMN(overlap_occupancy_pct, row->beside_others.occupancy,
              "This part of its warp slots was then in use.")},
      [&report](auto add) {
        for (const auto& kernel : report.profile.part<profile::live::LiveCounters>().kernels) {
          const auto& names = profile::timeline::timeline_of(report.profile).names;
          add({names[kernel.name], kernel});
        }
      })};
}

}  // namespace warpglass::analysis
