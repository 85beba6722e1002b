#include "profile/timeline/whole_timeline.h"

#include "base/error.h"
#include "format/chunk_file.h"
#include "profile/host/host.h"
#include "profile/host/memory_curves.h"
#include "profile/profile.h"

namespace warpglass::profile::timeline {

namespace {

bool is_in_memory(const Profile& profile) {
  return profile.timeline && profile.timeline->is_last_stretch();
}

// A report does not know of damage that came after it had made its summary.
void tell_of(const Damage& damage, const Profile& profile, const Timeline& timeline) {
  if (damage.chunks == 0) return;
  const std::filesystem::path& file = profile.processes[timeline.processes[0].file].file;
  if (!exists(std::filesystem::path(file).replace_extension(format::kSummaryExtension))) return;
  tell_user(fmt::format("some records of {} are left out, since {}.", file.filename().string(),
                        without_escapes(damage.first)));
}

}  // namespace

WholeTimeline::WholeTimeline(const Profile& profile, host::Host& host)
    : WholeTimeline(profile, outline_of(profile).all(), host, kMaxRecords) {}

WholeTimeline::WholeTimeline(const Profile& profile, std::span<const uint32_t> chosen,
                             host::Host& host, size_t most_records) {
  Reader reader(profile, chosen, *this, host);
  reader.next(most_records);
  sensors = reader.sensors();
  damage = reader.damage();
  sensors.add_series(*this);
  for (Process& process : processes) {
    if (host.processes.contains({process.host, process.pid}))
      host::add_memory_curves(*this, process);
  }
  arrange_additions();
}

void WholeTimeline::arrange_additions() {
  for (Process& process : processes) {
    for (Track& track : process.tracks) {
      if (track.rows != 0 || track.intervals.empty()) continue;
      track.arrange();
      end_ns = std::max(end_ns, track.reach_ns.back());
    }
    for (Series& series : process.series) {
      std::ranges::stable_sort(series.samples, {}, &Series::Sample::time_ns);
      if (series.samples.empty()) continue;
      end_ns = std::max(end_ns, series.samples.back().time_ns);
    }
  }
}

WholeTimeline& timeline_of(const Profile& profile) {
  if (!profile.timeline) {
    host::Host unused;
    profile.timeline = std::make_shared<WholeTimeline>(profile, unused);
  }
  return *profile.timeline;
}

void visit_stretches(const Profile& profile, const std::function<void(const Timeline&)>& visitor) {
  if (is_in_memory(profile)) return visitor(*profile.timeline);
  for (const uint32_t process : outline_of(profile).all()) {
    Timeline timeline;
    host::Host host;
    Reader reader(profile, {&process, 1}, timeline, host);
    while (reader.next()) visitor(timeline);
    tell_of(reader.damage()[0], profile, timeline);
  }
}

void visit_whole_timelines(const Profile& profile,
                           const std::function<void(const Timeline&)>& visitor) {
  if (is_in_memory(profile)) return visitor(*profile.timeline);
  for (const uint32_t process : outline_of(profile).all()) {
    host::Host unused;
    const WholeTimeline whole(profile, {&process, 1}, unused, SIZE_MAX);
    visitor(whole);
    tell_of(whole.damage[0], profile, whole);
  }
}

}  // namespace warpglass::profile::timeline
