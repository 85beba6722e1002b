#pragma once

#include "profile/sensors/sensors.h"
#include "profile/timeline/reader.h"

namespace warpglass::profile::timeline {

// Processes from start to end in memory, with the series of their sensors and their memory.
struct WholeTimeline : Timeline {
  // Of a longer timeline of all processes, it holds the start.
  static constexpr uint64_t kMaxRecords = 250'000'000;

  WholeTimeline(const Profile& profile, host::Host& host);
  WholeTimeline(const Profile& profile, std::span<const uint32_t> chosen, host::Host& host,
                size_t most_records);

  // Arranges the tracks and series that were added, and extends the timeline's end to them.
  void arrange_additions();

  Sensors sensors;
  std::vector<Damage> damage;
};

// It is read when it is first asked for. Use outline_of() or visit_stretches() where they will do.
WholeTimeline& timeline_of(const Profile& profile);

// These two show that, if it has been read. Otherwise they show one process after another: stretch
// by stretch, or each as a whole.
void visit_stretches(const Profile& profile, const std::function<void(const Timeline&)>& visitor);
void visit_whole_timelines(const Profile& profile,
                           const std::function<void(const Timeline&)>& visitor);

}  // namespace warpglass::profile::timeline
