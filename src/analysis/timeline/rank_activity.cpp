#include "analysis/timeline/rank_activity.h"

namespace warpglass::analysis::timeline {
namespace {

void add_to_slices(Span span, const RankActivity& activity, std::span<uint64_t> slices) {
  const uint64_t first_ns = activity.process->start_ns;
  const uint64_t slice_ns = activity.slice_ns();
  for (size_t at = (std::max(span.start_ns, first_ns) - first_ns) / slice_ns;
       at < slices.size() && first_ns + at * slice_ns < span.end_ns; ++at)
    slices[at] += overlap_ns(span, Span{first_ns + at * slice_ns, first_ns + (at + 1) * slice_ns});
}

}  // namespace

// No kernel starts between the two times.
void RankActivityFinder::OnGpu::settle(uint64_t until_ns, RankActivity& activity) {
  const Span computing{settled_ns, std::clamp(computes_until_ns, settled_ns, until_ns)};
  const Span communicating{settled_ns, std::clamp(communicates_until_ns, settled_ns, until_ns)};
  settled_ns = until_ns;
  activity.computing_ns += computing.duration_ns();
  activity.communicating_ns += communicating.duration_ns();
  add_to_slices(computing, activity, activity.computing_in_slice_ns);
  if (communicating.end_ns <= computing.end_ns) return;
  const Span exposed{computing.end_ns, communicating.end_ns};
  activity.exposed_ns += exposed.duration_ns();
  activity.longest_exposed.keep_longer({exposed, activity.process});
  add_to_slices(exposed, activity, activity.exposed_in_slice_ns);
}

void RankActivityFinder::add_stretch(const Timeline& timeline) {
  for (const Process& process : timeline.processes) {
    auto& [activity, gpus] = by_file_[process.file];
    activity.process = &process;
    visit_merged(
        timeline, tracks_of(process, TrackKind::kStream),
        [&, &activity = activity, &gpus = gpus](const OwnedTrack& stream, const Interval& work) {
          if (work.kind != Kind::kKernel) return;
          OnGpu& gpu = gpus[stream.track->gpu];
          gpu.settle(work.start_ns, activity);
          uint64_t& until_ns = timeline.details[work.detail].communicates
                                   ? gpu.communicates_until_ns
                                   : gpu.computes_until_ns;
          until_ns = std::max(until_ns, work.end_ns);
        });
  }
}

std::vector<RankActivity> RankActivityFinder::finish() {
  std::vector<RankActivity> all;
  for (auto& [file, state] : by_file_) {
    auto& [activity, gpus] = state;
    for (auto& [id, gpu] : gpus) gpu.settle(UINT64_MAX, activity);
    activity.gpus = gpus.size();
    if (!gpus.empty()) all.push_back(activity);
  }
  return all;
}

}  // namespace warpglass::analysis::timeline
