#pragma once

#include "analysis/declare_table.h"
#include "analysis/timeline/interval_cut.h"

// The timeline itself, as tables. Their rows are made from the model as they are visited.
namespace warpglass::analysis::timeline {

Table tracks_table(const Timeline& timeline);
Table track_samples_table(const IntervalCut& cut);
// With `name_ids`, it has ids of interval_names_table() in place of the names, which may be long.
Table intervals_table(const IntervalCut& cut, bool name_ids = false);
Table interval_names_table(const Timeline& timeline);

// For rows that have a pointer to their Process.
constexpr auto kProcessColumn =
    COLUMN_IF(process, row.process->file != kNone, row.process->file,
              "It belongs to this process. One that made no CUDA call has no number.");

}  // namespace warpglass::analysis::timeline
