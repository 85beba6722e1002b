#include "profile/live/live_counters.h"

#include "base/error.h"
#include "format/chunk_file.h"
#include "profile/live/tracks.h"
#include "profile/profile.h"
#include "profile/timeline/whole_timeline.h"

namespace warpglass::profile::live {
namespace {

constexpr uint64_t kMostTrackPoints = 100'000;

void visit_samples(const RecordedProcess& file, const format::LiveSetUp& set_up,
                   const std::function<void(format::LiveSample&)>& visit) {
  format::ChunkReader reader(file.file);
  while (const auto header = reader.next()) {
    if (reader.position() > file.bytes) break;  // it is still being written
    if (header->type != format::ChunkType::kLiveSamples) continue;
    format::LiveSamples chunk;
    try {
      chunk = format::decode_live_samples(reader.payload());
    } catch (const Error&) {
      continue;  // the first reading has counted it
    }
    if (chunk.gpu != set_up.gpu) continue;
    for (format::LiveSample& sample : chunk.samples) {
      if (sample.shares.empty() || sample.shares.size() == set_up.metrics.size()) visit(sample);
    }
  }
}

}  // namespace

void LiveCounters::read(const format::ChunkHeader& header, format::ChunkReader& reader,
                        Profile& profile) {
  const auto file = static_cast<uint32_t>(profile.processes.size() - 1);
  if (header.type == format::ChunkType::kLiveSetUp) {
    const format::LiveSetUp set_up = format::decode_live_set_up(reader.payload());
    sources_.try_emplace({file, set_up.gpu}, Source{file, set_up});
  } else if (header.type == format::ChunkType::kLiveSamples) {
    const format::LiveSamples chunk = format::decode_live_samples(reader.payload());
    const auto source = sources_.find({file, chunk.gpu});
    if (source == sources_.end() || chunk.samples.empty()) return;
    source->second.first_ns = std::min(source->second.first_ns, chunk.samples[0].start_ns);
    source->second.last_ns = std::max(source->second.last_ns, chunk.samples.back().end_ns);
  }
}

void LiveCounters::finish(Profile& profile) {
  if (sources_.empty()) return;
  timeline::WholeTimeline& timeline = timeline::timeline_of(profile);
  std::map<uint32_t, std::vector<const Source*>> by_gpu;
  for (const auto& [key, source] : sources_) {
    const timeline::Process* const process = timeline.process_of_file(source.file);
    if (process == nullptr || !process->gpus.contains(source.set_up.gpu)) continue;
    by_gpu[process->gpus.at(source.set_up.gpu)].push_back(&source);
  }
  std::map<uint32_t, std::vector<const timeline::Process*>> users;
  for (const timeline::Process& process : timeline.processes) {
    for (const auto& [ordinal, gpu] : process.gpus) users[gpu].push_back(&process);
  }
  for (auto& [gpu, sources] : by_gpu) {
    // One process samples a GPU at a time, and all are on one host, with one clock.
    std::stable_sort(sources.begin(), sources.end(),
                     [](const Source* a, const Source* b) { return a->first_ns < b->first_ns; });
    read_gpu(profile, gpu, sources, users[gpu]);
  }
  timeline.arrange_additions();
  std::stable_sort(kernels.begin(), kernels.end(),
                   [](const auto& a, const auto& b) { return a.total_ns > b.total_ns; });
}

void LiveCounters::narrow(const Profile& profile, LaunchSieve& sieve) {
  std::erase_if(kernels, [&](const LiveKernel& kernel) {
    return !sieve.keeps(profile.timeline->names[kernel.name]);
  });
}

void LiveCounters::read_gpu(Profile& profile, uint32_t gpu,
                            const std::vector<const Source*>& sources,
                            const std::vector<const timeline::Process*>& users) {
  timeline::Timeline& timeline = *profile.timeline;
  const format::LiveSetUp& set_up = sources[0]->set_up;
  interval_ns = std::max(interval_ns, set_up.interval_ns);
  uint64_t span_ns = 0;
  for (const Source* source : sources) {
    if (source->last_ns != 0) span_ns += source->last_ns - source->first_ns;
  }
  LiveKernels sums(timeline, gpu, set_up);
  Attribution attribution(sums.list_work(users), [&](const auto& launch) { sums.add(launch); });
  TrackMaker tracks(set_up, gpu, std::max(set_up.interval_ns / 2, span_ns / kMostTrackPoints));
  uint64_t reached_ns = 0;
  for (const Source* source : sources) {
    if (source->set_up.metrics != set_up.metrics || source->last_ns == 0) continue;
    const timeline::Process& process = *timeline.process_of_file(source->file);
    visit_samples(profile.processes[source->file], source->set_up, [&](format::LiveSample& sample) {
      sample.start_ns = process.time_of(sample.start_ns);
      sample.end_ns = process.time_of(sample.end_ns);
      if (sample.start_ns < reached_ns || sample.end_ns == sample.start_ns) return;
      // A single sample is missing each time that the recorder has cleared CUPTI's image.
      const uint64_t gap_ns = sample.start_ns - reached_ns;
      if (reached_ns != 0 && gap_ns != 0 && gap_ns < set_up.interval_ns * 3 / 2) {
        attribution.skip({reached_ns, sample.start_ns});
        tracks.skip({reached_ns, sample.start_ns});
      }
      reached_ns = sample.end_ns;
      attribution.add(sample);
      tracks.add(sample);
    });
  }
  attribution.finish();
  sums.finish(kernels, profile.measurements);
  tracks.finish(*timeline.process_of_file(sources[0]->file));
}

}  // namespace warpglass::profile::live
