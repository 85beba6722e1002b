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
  if (quickest == nullptr || std::pair(more.member_totals.min_ns, more.quickest->rank) <
                                 std::pair(member_totals.min_ns, quickest->rank))
    quickest = more.quickest;
  member_totals.add(more.member_totals);
  if (has_uneven_calls) return compared.clear();
  for (const auto& [hash, times] : more.compared) compared[hash].add(times);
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
  std::vector<double> times_ns;
  std::vector<double> waits_ns;
  double sampled_waits_ns = 0;
  double sampled_exchanges_ns = 0;
  for (const auto& [hash, call] : collective.compared) {
    times_ns.push_back(static_cast<double>(call.mean_ns()));
    waits_ns.push_back(static_cast<double>(call.mean_ns() - call.min_ns));
    sampled_waits_ns += static_cast<double>(call.total_ns - call.min_ns * call.count);
    sampled_exchanges_ns += static_cast<double>(call.min_ns * call.count);
  }
  const Times& totals = collective.member_totals;
  const auto members = static_cast<double>(totals.count);
  const auto total_ns = static_cast<double>(totals.total_ns);
  const double scale = std::max(static_cast<double>(collective.calls) / members - 1, 1.0) /
                       static_cast<double>(collective.compared.size());
  // The sample may miss a rare stall or a rare large message, or count it many times over. What a
  // member spends beyond the quickest is certainly waiting.
  const auto uneven_ns = static_cast<double>(totals.total_ns - totals.min_ns * totals.count);
  const double waiting_ns = std::max(
      uneven_ns, std::min(sampled_waits_ns * scale, total_ns - sampled_exchanges_ns * scale));
  // Where all members are late in turn, their totals are even, and each has an equal share.
  const double even_share = waiting_ns > 0 ? 1 - uneven_ns / waiting_ns : 1;
  return Waits{static_cast<uint64_t>(median_of(times_ns)),
               static_cast<uint64_t>(median_of(waits_ns)),
               static_cast<uint64_t>(total_ns - waiting_ns), collective.quickest,
               1 - even_share * (members - 1) / members};
}

void CollectiveFinder::add(const Process& process, uint32_t gpu, const Interval& call,
                           const Detail& detail, uint64_t ns) {
  Collective& own = by_member_[{process.file, gpu, {call.name, detail.text}}];
  own.recorded_members = 1;
  own.library = detail.domain;
  own.members = detail.members;
  own.total_ns += ns;
  own.bytes += detail.bytes;
  own.quickest = &process;
  if (++own.calls == 2) own.compared.clear();
  const uint64_t total_ns = (own.calls > 2 ? own.member_totals.total_ns : 0) + ns;
  own.member_totals = {1, total_ns, total_ns, total_ns};
  const uint64_t hash = MixedHash()(own.calls);
  if (own.compared.size() == Collective::kMostCompared) {
    if (hash > own.compared.rbegin()->first) return;
    own.compared.erase(std::prev(own.compared.end()));
  }
  own.compared[hash] = {1, ns, ns, ns};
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
