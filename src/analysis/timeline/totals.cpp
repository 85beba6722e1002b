#include "analysis/timeline/totals.h"

#include <utility>

#include "analysis/timeline/memory_peaks.h"

namespace warpglass::analysis::timeline {
namespace {

template <typename Total, typename Key>
void sort_most_first(std::vector<Total>& totals, Key key) {
  std::stable_sort(totals.begin(), totals.end(),
                   [&](const Total& a, const Total& b) { return key(a) > key(b); });
}

class NamedSums {
 public:
  NamedTotal& of(const Interval& interval, NameId variant) {
    const uint64_t key = uint64_t{interval.name} << 32 | variant;
    auto& indexes = indexes_[interval.kind == Kind::kMark];
    const auto [known, is_new] = indexes.try_emplace(key, totals_.size());
    if (is_new) totals_.push_back({interval.kind, interval.name, variant});
    return totals_[known->second];
  }

  std::vector<NamedTotal> take() {
    sort_most_first(totals_, [](const NamedTotal& total) {
      return std::pair(total.kind == Kind::kLibraryCall ? total.load.gpu_ns : 0,
                       total.times.total_ns);
    });
    return std::move(totals_);
  }

 private:
  std::vector<NamedTotal> totals_;
  std::array<std::unordered_map<uint64_t, size_t>, 2> indexes_;  // a mark may have a range's name
};

uint64_t peak_device_bytes(const Timeline& timeline, const Process& process) {
  std::vector<Block> blocks = timeline.device_blocks(process);
  std::map<uint32_t, uint64_t> held;
  uint64_t on_all_gpus = 0;
  for (Block& block : blocks) {
    on_all_gpus += block.allocated_bytes - std::exchange(held[block.gpu], block.allocated_bytes);
    block.allocated_bytes = on_all_gpus;
  }
  const Block* const peak = peak_of(blocks, process);
  return peak != nullptr ? peak->allocated_bytes : 0;
}

class TotalsMaker {
 public:
  explicit TotalsMaker(const Timeline& timeline)
      : timeline_(timeline), kernel_indexes_(timeline.names.size(), kNone) {}

  void add(const Process& process) {
    ProcessTotal& total = totals_.processes.emplace_back(ProcessTotal{&process});
    total.peak_device_bytes = peak_device_bytes(timeline_, process);
    for (const Track& track : process.tracks) {
      if (track.kind == TrackKind::kProjected || track.kind == TrackKind::kOther) continue;
      for (const Interval& interval : track.intervals) add(track, interval, total);
    }
    totals_.all_kernels.add(total.kernels);
    for (const auto& [key, node] : nodes_) add_node(process, key.first, node);
    nodes_.clear();
  }

  Totals take() {
    for (KernelTotal& kernel : totals_.kernels) {
      for (const RankTimes& rank : kernel.ranks) {
        if (kernel.slowest == nullptr || rank.times.total_ns > kernel.over_ranks.max_ns) {
          kernel.slowest = rank.process;
        }
        kernel.times.add(rank.times);
        kernel.over_ranks.add(rank.times.total_ns);
      }
    }
    sort_most_first(totals_.kernels, [](const KernelTotal& each) { return each.times.total_ns; });
    totals_.kernel_names = totals_.kernels.size();
    sort_most_first(totals_.graphs, [](const GraphTotal& graph) { return graph.gpu_ns; });
    totals_.copies = copies_.take();
    totals_.calls = calls_.take();
    totals_.library_calls = library_calls_.take();
    totals_.ranges = ranges_.take();
    totals_.paging = paging_.take();
    totals_.overheads = overheads_.take();
    return std::move(totals_);
  }

 private:
  void add(const Track& track, const Interval& interval, ProcessTotal& process) {
    const Detail& detail = timeline_.details[interval.detail];
    const uint64_t ns = interval.duration_ns();
    if (detail.graph != 0) {
      NodeTotal& node = nodes_[{detail.graph, {detail.node, interval.name}}];
      if (node.times.count == 0)
        node = {detail.node, interval.kind, interval.name, {}, detail.is_whole_graph()};
      node.times.add(ns);
    }
    if (interval.kind == Kind::kKernel) {
      process.kernels.add(ns);
      kernel_in_rank(interval.name, *process.process).add(ns);
    } else if (track.kind == TrackKind::kCalls) {
      ++process.calls;
      NamedTotal& total = calls_.of(interval, 0);
      total.times.add(ns);
      total.failures += detail.status != 0 ? 1 : 0;
    } else if (track.kind == TrackKind::kRanges) {
      NamedSums& sums = interval.kind == Kind::kLibraryCall ? library_calls_ : ranges_;
      NamedTotal& total = sums.of(interval, detail.domain);
      const Load& load = track.loads[track.index_of(interval)];
      total.times.add(ns);
      total.load.launches += load.launches;
      total.load.gpu_ns += load.gpu_ns;
      total.load.other_threads_gpu_ns += load.other_threads_gpu_ns;
    } else {
      if (track.kind == TrackKind::kStream) process.copy_ns += ns;
      NamedSums& sums = track.kind == TrackKind::kStream     ? copies_
                        : track.kind == TrackKind::kOverhead ? overheads_
                                                             : paging_;
      NamedTotal& total = sums.of(interval, detail.text);
      total.times.add(ns);
      total.bytes += detail.bytes;
      total.faults += detail.faults;
    }
  }

  // The processes of a rank follow each other.
  Times& kernel_in_rank(NameId name, const Process& process) {
    if (rank_ == nullptr || (rank_ != &process && (!process.rank || process.rank != rank_->rank))) {
      rank_ = &process;
      ++totals_.ranks;
    }
    uint32_t& index = kernel_indexes_[name];
    if (index == kNone) {
      index = static_cast<uint32_t>(totals_.kernels.size());
      totals_.kernels.push_back({name});
    }
    std::vector<RankTimes>& ranks = totals_.kernels[index].ranks;
    if (ranks.empty() || ranks.back().process != rank_) ranks.push_back({rank_});
    return ranks.back().times;
  }

  void add_node(const Process& process, uint32_t graph, const NodeTotal& node) {
    auto& graphs = totals_.graphs;
    if (graphs.empty() || graphs.back().process != &process || graphs.back().graph != graph) {
      graphs.push_back({&process, graph});
    }
    graphs.back().launches = std::max(graphs.back().launches, node.times.count);
    graphs.back().gpu_ns += node.times.total_ns;
    if (!node.is_whole_graph) graphs.back().nodes.push_back(node);
  }

  const Timeline& timeline_;
  Totals totals_;
  std::vector<uint32_t> kernel_indexes_;  // by name
  const Process* rank_ = nullptr;
  std::map<std::pair<uint32_t, std::pair<uint64_t, NameId>>, NodeTotal> nodes_;  // of one process
  NamedSums copies_, calls_, library_calls_, ranges_, paging_, overheads_;
};

}  // namespace

Totals sum_totals(const Timeline& timeline) {
  TotalsMaker maker(timeline);
  for (const Process& process : timeline.processes) maker.add(process);
  return maker.take();
}

}  // namespace warpglass::analysis::timeline
