#pragma once

#include "analysis/timeline/summary.h"
#include "view/timeline/track_list.h"

namespace warpglass::view {

// The timeline's working span, with the GPUs' idle gaps. If the tracks are too many, it has only
// the streams, and as many of those as fit.
Bytes make_timeline_png(const TrackList& list, const analysis::TimelineSummary& summary,
                        const std::vector<std::string>& caveats);

}  // namespace warpglass::view
