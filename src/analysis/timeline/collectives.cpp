#include "analysis/timeline/collectives.h"

#include "base/flat_map.h"

namespace warpglass::analysis::timeline {
namespace {

bool holds_all_until_the_last(std::string_view function) {
  constexpr auto kFunctions = std::to_array<std::string_view>(
      {"MPI_Barrier", "MPI_Allreduce", "MPI_Allgather", "MPI_Alltoall", "MPI_Reduce_scatter",
       "MPI_Reduce_scatter_block", "ncclAllReduce", "ncclAllGather", "ncclReduceScatter"});
  return std::ranges::find(kFunctions, function) != kFunctions.end();
}

uint64_t median_of(std::vector<uint64_t>& values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

}  // namespace

void Collective::add(const Collective& more) {
  library = more.library;
  members = std::max(members, more.members);
  has_uneven_calls |=
      more.has_uneven_calls || calls * more.recorded_members != more.calls * recorded_members;
  recorded_members += more.recorded_members;
  calls += more.calls;
  total_ns += more.total_ns;
  bytes += more.bytes;
  if (has_uneven_calls) return compared.clear();
  for (const auto& [hash, call] : more.compared) {
    Call& known = compared[hash];
    if (known.quickest == nullptr || std::pair(call.times.min_ns, call.quickest->rank) <
                                         std::pair(known.times.min_ns, known.quickest->rank))
      known.quickest = call.quickest;
    known.times.add(call.times);
  }
}

void Collectives::add(const Collectives& more) {
  for (const auto& [key, collective] : more.all) all[key].add(collective);
}

std::optional<Waits> waits_in(const Collective& collective, std::string_view function,
                              bool has_all_ranks) {
  const bool has_all_members =
      collective.members != 0 ? collective.recorded_members == collective.members : has_all_ranks;
  if (!has_all_members || collective.recorded_members < 2 || collective.compared.empty() ||
      !holds_all_until_the_last(function))
    return std::nullopt;
  std::vector<uint64_t> times_ns;
  std::vector<uint64_t> waits_ns;
  Times exchanges;
  std::map<std::optional<uint32_t>, std::pair<uint64_t, const Process*>> came_last;
  for (const auto& [hash, call] : collective.compared) {
    times_ns.push_back(call.times.mean_ns());
    waits_ns.push_back(call.times.mean_ns() - call.times.min_ns);
    exchanges.add(call.times.min_ns);
    auto& [count, process] = came_last[call.quickest->rank];
    ++count;
    process = call.quickest;
  }
  const auto& [count, process] = std::ranges::max_element(came_last, {}, [](const auto& entry) {
                                   return entry.second.first;
                                 })->second;
  return Waits{median_of(times_ns), median_of(waits_ns), exchanges.mean_ns(), process,
               static_cast<double>(count) / static_cast<double>(exchanges.count)};
}

void CollectiveFinder::add(const Process& process, uint32_t gpu, const Interval& call,
                           const Detail& detail, uint64_t ns) {
  Collective& own = by_member_[{process.file, gpu, {call.name, detail.text}}];
  own.recorded_members = 1;
  own.library = detail.domain;
  own.members = detail.members;
  own.total_ns += ns;
  own.bytes += detail.bytes;
  const uint64_t hash = MixedHash()(++own.calls);
  if (own.compared.size() == Collective::kMostCompared) {
    if (hash > own.compared.rbegin()->first) return;
    own.compared.erase(std::prev(own.compared.end()));
  }
  own.compared[hash] = {{1, ns, ns, ns}, &process};
}

void CollectiveFinder::add_kernels(const Timeline& timeline, const Process& process,
                                   const std::vector<OwnedTrack>& ranges) {
  visit_merged(timeline, tracks_of(process, TrackKind::kStream),
               [&](const OwnedTrack& stream, const Interval& kernel) {
                 if (!timeline.details[kernel.detail].communicates || !kernel.link) return;
                 const uint64_t launch_ns = process.at(kernel.link).start_ns;
                 for (const OwnedTrack& owned : ranges) {
                   if (owned.track->thread != process.tracks[kernel.link.track].thread) continue;
                   owned.track->visit(launch_ns, launch_ns, [&](const Interval& call) {
                     const Detail& detail = timeline.details[call.detail];
                     if (detail.text != 0 && !detail.communicates && call.end_ns > launch_ns)
                       add(process, stream.track->gpu, call, detail, kernel.duration_ns());
                   });
                 }
               });
}

void CollectiveFinder::add_stretch(const Timeline& timeline) {
  for (const Process& process : timeline.processes) {
    const std::vector<OwnedTrack> ranges = ranges_with(timeline, process, &Detail::text);
    if (ranges.empty()) continue;
    add_kernels(timeline, process, ranges);
    visit_merged(timeline, ranges, [&](const OwnedTrack& /*unused*/, const Interval& call) {
      const Detail& detail = timeline.details[call.detail];
      if (detail.text != 0 && detail.communicates)
        add(process, kNone, call, detail, call.duration_ns());
    });
  }
}

Collectives CollectiveFinder::finish() const {
  Collectives collectives;
  for (const auto& [member, own] : by_member_) collectives.all[std::get<2>(member)].add(own);
  return collectives;
}

}  // namespace warpglass::analysis::timeline
