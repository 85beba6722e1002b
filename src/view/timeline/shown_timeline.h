#pragma once

#include "analysis/report.h"
#include "profile/timeline/timeline.h"

namespace warpglass::view {

size_t count_ranks(const analysis::Report& report);

// The page of such a job has only its sums, and each rank is opened by itself.
bool is_large_job(const analysis::Report& report);

// The whole timeline; for a large job, one without tracks.
const profile::timeline::Timeline& shown_timeline(const analysis::Report& report);

}  // namespace warpglass::view
