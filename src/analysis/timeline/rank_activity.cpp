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

// No kernel or call starts between the two times.
void RankActivityFinder::OnGpu::settle(uint64_t until_ns, RankActivity& activity) {
  const Span computing{settled_ns, std::clamp(computes_until_ns, settled_ns, until_ns)};
  const Span in_kernels{settled_ns, std::clamp(communicates_until_ns, settled_ns, until_ns)};
  const Span communicating{settled_ns, std::clamp(in_mpi_until_ns, in_kernels.end_ns, until_ns)};
  settled_ns = until_ns;
  activity.computing_ns += computing.duration_ns();
  activity.exchange_kernels_ns += in_kernels.duration_ns();
  activity.communicating_ns += communicating.duration_ns();
  add_to_slices(computing, activity, activity.computing_in_slice_ns);
  if (communicating.end_ns <= computing.end_ns) return;
  const Span exposed{computing.end_ns, communicating.end_ns};
  activity.exposed_ns += exposed.duration_ns();
  add_to_slices(exposed, activity, activity.exposed_in_slice_ns);
  if (in_kernels.end_ns <= computing.end_ns) return;
  activity.exposed_kernels_ns += in_kernels.end_ns - computing.end_ns;
  activity.longest_exposed.keep_longer({{computing.end_ns, in_kernels.end_ns}, activity.process});
}

void RankActivityFinder::add_stretch(const Timeline& timeline) {
  for (const Process& process : timeline.processes) {
    auto& [activity, gpus] = by_file_[process.file];
    activity.process = &process;
    std::vector<OwnedTrack> tracks = ranges_with(timeline, process, &Detail::communicates);
    // Another thread may spend the whole run in a receive.
    std::erase_if(tracks,
                  [&](const OwnedTrack& owned) { return owned.track->thread != process.pid; });
    std::ranges::copy(tracks_of(process, TrackKind::kStream), std::back_inserter(tracks));
    visit_merged(
        timeline, tracks,
        [&, &activity = activity, &gpus = gpus](const OwnedTrack& owned, const Interval& interval) {
          const bool communicates = timeline.details[interval.detail].communicates;
          if (interval.kind == Kind::kKernel) {
            OnGpu& gpu = gpus[owned.track->gpu];
            gpu.settle(interval.start_ns, activity);
            uint64_t& until_ns = communicates ? gpu.communicates_until_ns : gpu.computes_until_ns;
            until_ns = std::max(until_ns, interval.end_ns);
          } else if (communicates) {
            for (auto& [id, gpu] : gpus) {
              gpu.settle(interval.start_ns, activity);
              gpu.in_mpi_until_ns = std::max(gpu.in_mpi_until_ns, interval.end_ns);
            }
          }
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
