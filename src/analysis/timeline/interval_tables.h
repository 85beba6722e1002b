#pragma once

#include "analysis/declare_table.h"
#include "analysis/timeline/interval_cut.h"

// The timeline itself, as tables. Their rows are made from the model as they are visited.
namespace warpglass::analysis::timeline {

// Shows its argument one cut, or one for each process. Ids are counted on from one to the next.
using Cuts = std::function<void(const std::function<void(const IntervalCut&)>&)>;
Cuts only(const IntervalCut& cut);

Table tracks_table(const Cuts& cuts);
Table track_samples_table(const Cuts& cuts);
// With `name_ids`, it has ids of interval_names_table() in place of the names, which may be long.
// That is for one cut only.
Table intervals_table(const Cuts& cuts, bool name_ids = false);
Table interval_names_table(const Timeline& timeline);

// For rows that have a pointer to their Process.
constexpr auto kProcessColumn =
    COLUMN_IF(process, row.process->file != kNone, row.process->file,
              "It belongs to this process. One that made no CUDA call has no number.");

}  // namespace warpglass::analysis::timeline
