#include "analysis/timeline/totals.h"
#include "base/flat_map.h"

namespace warpglass::analysis::timeline {
namespace {

template <typename Total, typename Key>
void sort_most_first(std::vector<Total>& totals, Key key) {
  std::ranges::stable_sort(totals, std::greater(), key);
}

std::vector<NamedTotal> listed(const TotalSums& sums,
                               std::initializer_list<TotalSums::List> lists) {
  std::vector<NamedTotal> totals;
  for (const TotalSums::List list : lists) {
    for (const auto& [key, total] : sums.named[list]) totals.push_back(total);
  }
  sort_most_first(totals, [](const NamedTotal& total) {
    return std::tuple(total.kind == Kind::kLibraryCall ? total.load.gpu_ns : 0,
                      total.times.total_ns, total.load.gpu_ns, ~total.name, ~total.variant);
  });
  return totals;
}

// The processes of a rank follow each other.
void add_kernels(Totals& totals) {
  std::map<NameId, KernelTotal> kernels;
  const Process* rank = nullptr;
  for (const ProcessTotal& total : totals.processes) {
    totals.all_kernels.add(total.kernels);
    if (total.by_kernel.empty()) continue;
    if (rank == nullptr || !rank->rank || total.process->rank != rank->rank) {
      rank = total.process;
      ++totals.ranks;
    }
    for (const auto& [name, times] : total.by_kernel) {
      std::vector<RankTimes>& ranks =
          kernels.try_emplace(name, KernelTotal{name}).first->second.ranks;
      if (ranks.empty() || ranks.back().process != rank) ranks.push_back({rank});
      ranks.back().times.add(times);
    }
  }
  for (auto& [name, kernel] : kernels) {
    for (const RankTimes& each : kernel.ranks) {
      if (kernel.slowest == nullptr || each.times.total_ns > kernel.over_ranks.max_ns)
        kernel.slowest = each.process;
      kernel.times.add(each.times);
      kernel.over_ranks.add(each.times.total_ns);
    }
    totals.kernels.push_back(std::move(kernel));
  }
  sort_most_first(totals.kernels, [](const KernelTotal& each) { return each.times.total_ns; });
  totals.kernel_names = totals.kernels.size();
}

TotalSums::List list_of(const Track& track, const Interval& interval) {
  if (track.kind == TrackKind::kCalls) return TotalSums::kCalls;
  if (track.kind == TrackKind::kStream) return TotalSums::kCopies;
  if (track.kind == TrackKind::kOverhead) return TotalSums::kOverheads;
  if (track.kind != TrackKind::kRanges) return TotalSums::kPaging;
  return interval.kind == Kind::kLibraryCall ? TotalSums::kLibraryCalls
         : interval.kind == Kind::kMark      ? TotalSums::kMarks
                                             : TotalSums::kRanges;
}

}  // namespace

double median_of(std::vector<double> values) {
  if (values.empty()) return 0;
  std::ranges::sort(values);
  return (values[values.size() / 2] + values[(values.size() - 1) / 2]) / 2;
}

void NamedTotal::add(const NamedTotal& more) {
  times.add(more.times);
  bytes += more.bytes;
  faults += more.faults;
  failures += more.failures;
  load.launches += more.load.launches;
  load.gpu_ns += more.load.gpu_ns;
  load.other_threads_gpu_ns += more.load.other_threads_gpu_ns;
}

NamedTotal& TotalSums::of(List list, Kind kind, NameId name, NameId variant) {
  const auto [known, is_new] = named[list].try_emplace(uint64_t{name} << 32 | variant);
  if (is_new) known->second = {kind, name, variant};
  return known->second;
}

void TotalSums::add(TotalSums&& more) {
  for (uint8_t list = 0; list < kLists; ++list) {
    for (const auto& [key, total] : more.named[list])
      of(List{list}, total.kind, total.name, total.variant).add(total);
  }
  move_to_end(graphs, more.graphs);
  move_to_end(processes, more.processes);
}

Totals totals_of(const TotalSums& sums, const Timeline& timeline) {
  using enum TotalSums::List;
  Totals totals{.copies = listed(sums, {kCopies}),
                .calls = listed(sums, {kCalls}),
                .library_calls = listed(sums, {kLibraryCalls}),
                .ranges = listed(sums, {kRanges, kMarks}),
                .paging = listed(sums, {kPaging}),
                .overheads = listed(sums, {kOverheads}),
                .graphs = sums.graphs,
                .processes = sums.processes};
  const auto place = [&](const auto& total) { return timeline.place_of(*total.process); };
  std::ranges::stable_sort(totals.processes, {}, place);
  std::ranges::stable_sort(totals.graphs, {}, place);
  sort_most_first(totals.graphs, [](const GraphTotal& graph) { return graph.gpu_ns; });
  add_kernels(totals);
  return totals;
}

void TotalsFinder::add_stretch(const Timeline& timeline) {
  sums_.processes.resize(timeline.processes.size());
  for (size_t at = 0; at < timeline.processes.size(); ++at) {
    sums_.processes[at].process = &timeline.processes[at];
    for (const Track& track : timeline.processes[at].tracks) {
      if (track.kind != TrackKind::kProjected && track.kind != TrackKind::kOther)
        add(timeline, track, sums_.processes[at]);
    }
  }
}

void TotalsFinder::add(const Timeline& timeline, const Track& track, ProcessTotal& process) {
  // A range from an earlier stretch may have work in this one.
  for (size_t at = 0; at < track.loads.size(); ++at) {
    const Interval& range = track.intervals[at];
    if (track.loads[at].launches == 0 && track.loads[at].other_threads_gpu_ns == 0) continue;
    sums_.of(list_of(track, range), range.kind, range.name, timeline.details[range.detail].domain)
        .add({.load = track.loads[at]});
  }
  FlatMap<Times> by_kernel;
  FlatMap<NamedTotal*> calls;
  for (const Interval& interval : timeline.in_stretch(track)) {
    const Detail& detail = timeline.details[interval.detail];
    const uint64_t ns = interval.duration_ns();
    if (detail.graph != 0) {
      NodeTotal& node =
          nodes_[{&process - sums_.processes.data(), detail.graph, detail.node, interval.name}];
      if (node.times.count == 0)
        node = {detail.node, interval.kind, interval.name, {}, detail.is_whole_graph()};
      node.times.add(ns);
    }
    if (interval.kind == Kind::kKernel) {
      by_kernel[interval.name].add(ns);
    } else if (track.kind == TrackKind::kCalls) {
      ++process.calls;
      NamedTotal*& total = calls[interval.name];
      if (total == nullptr) total = &sums_.of(TotalSums::kCalls, interval.kind, interval.name, 0);
      total->times.add(ns);
      total->failures += detail.status != 0 ? 1 : 0;
    } else {
      if (track.kind == TrackKind::kStream) process.copy_ns += ns;
      sums_
          .of(list_of(track, interval), interval.kind, interval.name,
              track.kind == TrackKind::kRanges ? detail.domain : detail.text)
          .add({.times = {1, ns, ns, ns}, .bytes = detail.bytes, .faults = detail.faults});
    }
  }
  for (const auto& [name, times] : by_kernel) {
    process.kernels.add(times);
    process.by_kernel[name].add(times);
  }
}

TotalSums TotalsFinder::finish() {
  auto& graphs = sums_.graphs;
  for (const auto& [key, node] : nodes_) {
    const Process* const process = sums_.processes[std::get<0>(key)].process;
    const uint32_t graph = std::get<1>(key);
    if (graphs.empty() || graphs.back().process != process || graphs.back().graph != graph)
      graphs.push_back({process, graph});
    graphs.back().launches = std::max(graphs.back().launches, node.times.count);
    graphs.back().gpu_ns += node.times.total_ns;
    if (!node.is_whole_graph) graphs.back().nodes.push_back(node);
  }
  return std::move(sums_);
}

}  // namespace warpglass::analysis::timeline
