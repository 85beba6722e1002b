#include "view/threads/launch_index.h"

#include <algorithm>
#include <deque>
#include <mutex>
#include <unordered_map>

#include "analysis/launches.h"
#include "base/error.h"

namespace warpglass::view {
namespace {

using profile::kWarpSize;
using profile::WarpPlace;

// Short enough that, in a view with very many steps, a run is about a column wide.
constexpr uint32_t kMaxStepsInRun = 64;
// Each reads all of the launch's chunks, to find its own.
constexpr unsigned kMostThreads = 16;

struct LiveWarp {
  std::vector<Run> runs;
  std::vector<Step> steps;
  uint32_t room_in_run = 0;
  std::array<uint64_t, kWarpSize> path_wait_ns{};
};

// The replay says how much of a lane's waiting was for other paths. That part is taken to come
// first.
std::array<uint64_t, kWarpSize> finishing_times(const LiveWarp& warp, LaneMask launched) {
  std::array<uint64_t, kWarpSize> finish_ns = warp.path_wait_ns;
  LaneMask working = launched;
  for (const Run& run : warp.runs) {
    profile::for_each_lane(run.lanes & working, [&](uint32_t lane) {
      if (run.start_ns > finish_ns[lane]) {
        working &= ~(LaneMask{1} << lane);
      } else {
        finish_ns[lane] += run.end_ns - run.start_ns;
      }
    });
  }
  return finish_ns;
}

// What the threads that replay a launch add to, under its mutex.
struct Index {
  template <typename T>
  void write(const T* items, size_t count) {
    sink(view_of(std::span(items, count)));
    written += count * sizeof(T);
  }

  uint64_t finish() {
    std::ranges::sort(warps, {},
                      [](const IndexedWarp& warp) { return std::pair(warp.block, warp.warp); });
    write(warps.data(), warps.size());
    for (NodeId id = 0; id < tree.size(); ++id) {
      const profile::Node& node = tree[id];
      const IndexedNode indexed{node.parent, node.depth, node.function, node.call_site,
                                node.active_ns};
      write(&indexed, 1);
    }
    IndexTrailer trailer{warps.size(), tree.size(), 0, 1};
    uint64_t steps = 0;
    for (const IndexedWarp& warp : warps) {
      trailer.threads += profile::count_lanes(warp.launched);
      trailer.duration_ns = std::max(trailer.duration_ns, warp.start_ns + warp.elapsed_ns);
      steps += warp.steps;
    }
    write(&trailer, 1);
    return steps;
  }

  const ByteSink& sink;
  std::mutex mutex;
  uint64_t written = 0;
  profile::CallTree tree;
  std::vector<IndexedWarp> warps;
};

// One thread's share of the warps.
class IndexWriter : public profile::ThreadObserver {
 public:
  IndexWriter(uint64_t launch_start_ns, Index& index)
      : launch_start_ns_(launch_start_ns), index_(index) {}

  // Lanes run only in nodes that they have come to.
  void on_context_change(const WarpPlace& /*warp*/, LaneMask /*lanes*/, uint64_t /*time_ns*/,
                         const profile::CallTree& tree, NodeId /*node*/) override {
    if (tree.size() > ids_.size()) [[unlikely]] {
      add_nodes(tree);
    }
  }

  void on_lanes_ran(const WarpPlace& place, LaneMask lanes, NodeId own_node, uint64_t clock_ns,
                    uint64_t duration_ns) override {
    const NodeId node = ids_[own_node];
    LiveWarp& warp = live(place);
    if (warp.room_in_run == 0 || warp.runs.back().lanes != lanes ||
        warp.runs.back().end_ns != clock_ns) {
      warp.runs.push_back({.start_ns = clock_ns, .lanes = lanes});
      warp.room_in_run = kMaxStepsInRun;
    }
    if (node >= place_of_node_.size() && node <= Step::kMaxNode) place_of_node_.resize(node + 1);
    const bool fits = duration_ns <= Step::kMaxNs;
    warp.room_in_run = fits ? warp.room_in_run - 1 : 0;
    warp.steps.emplace_back(node <= Step::kMaxNode ? node : 0, fits ? duration_ns : 0);
    warp.runs.back().end_ns = clock_ns + duration_ns;
    warp.runs.back().steps_end = warp.steps.size();
  }

  void on_thread_end(const WarpPlace& place, uint32_t lane,
                     const profile::ThreadTotals& totals) override {
    live(place).path_wait_ns[lane] = totals.path_wait_ns;
  }

  void on_warp_end(const WarpPlace& place, const profile::WarpTotals& totals) override {
    LiveWarp& warp = live(place);
    sum_runs(warp);
    const auto finish_ns = finishing_times(warp, totals.launched);
    const std::lock_guard lock(index_.mutex);
    IndexedWarp header{.start_ns = std::max(totals.start_ns, launch_start_ns_) - launch_start_ns_,
                       .elapsed_ns = std::max<uint64_t>(totals.elapsed_ns, 1),
                       .clock_ns = totals.clock_ns,
                       .offset = index_.written,
                       .runs = static_cast<uint32_t>(warp.runs.size()),
                       .steps = static_cast<uint32_t>(warp.steps.size()),
                       .block = place.block,
                       .warp = place.warp,
                       .sm = place.sm,
                       .launched = totals.launched,
                       .finished_early = 0,
                       .sums = static_cast<uint32_t>(sums_.size())};
    index_.write(warp.runs.data(), warp.runs.size());
    profile::for_each_lane(totals.launched, [&](uint32_t lane) {
      if (finish_ns[lane] >= totals.clock_ns) return;
      header.finished_early |= LaneMask{1} << lane;
      index_.write(&finish_ns[lane], 1);
    });
    index_.write(sums_.data(), sums_.size());
    index_.write(warp.steps.data(), warp.steps.size());
    const uint32_t padding = 0;
    index_.write(&padding, warp.steps.size() % 2);

    index_.warps.push_back(header);
    live_.erase(&place);
    last_place_ = nullptr;
  }

  // After the replay of all threads.
  void add_times(const profile::CallTree& tree) {
    add_nodes(tree);
    for (NodeId id = 0; id < tree.size(); ++id)
      index_.tree[ids_[id]].active_ns += tree[id].active_ns;
  }

 private:
  void add_nodes(const profile::CallTree& tree) {
    const std::lock_guard lock(index_.mutex);
    for (auto id = static_cast<NodeId>(ids_.size()); id < tree.size(); ++id) {
      const profile::Node& node = tree[id];
      ids_.push_back(index_.tree.absorb(
          {.call_site = node.call_site, .function = node.function},
          node.parent == profile::kNoNode ? profile::kNoNode : ids_[node.parent]));
    }
  }

  // A chunk lists its events by warp, so this is nearly always the last one.
  LiveWarp& live(const WarpPlace& place) {
    if (&place != last_place_) [[unlikely]] {
      last_place_ = &place;
      last_warp_ = &live_[&place];
    }
    return *last_warp_;
  }

  void sum_runs(LiveWarp& warp) {
    sums_.clear();
    const IndexedWarp no_header{};
    const WarpData data{no_header, warp.runs, nullptr, nullptr, warp.steps.data()};
    for (Run& run : warp.runs) {
      const size_t first = sums_.size();
      data.for_each_step(run, [&](NodeId node, uint64_t from_ns, uint64_t to_ns) {
        size_t& place = place_of_node_[node];
        if (place < first || place >= sums_.size() || sums_[place].node != node) {
          place = sums_.size();
          sums_.push_back({node, 0});
        }
        sums_[place].ns += to_ns - from_ns;
      });
      if (run.end_ns - run.start_ns > UINT32_MAX) sums_.resize(first);
      run.sums_end = sums_.size();
    }
  }

  uint64_t launch_start_ns_;
  Index& index_;
  std::vector<NodeId> ids_;  // in the index's tree, by those in this thread's
  std::unordered_map<const WarpPlace*, LiveWarp> live_;
  const WarpPlace* last_place_ = nullptr;
  LiveWarp* last_warp_ = nullptr;
  std::vector<NodeSum> sums_;
  std::vector<size_t> place_of_node_;  // in sums_, where it was last
};

// Takes `count` items off the end of `bytes`.
template <typename T>
std::span<const T> take_last(ByteView& bytes, uint64_t count) {
  const ByteView last = slice(bytes, bytes.size() - count * sizeof(T), count * sizeof(T));
  bytes = bytes.first(bytes.size() - last.size());
  return {reinterpret_cast<const T*>(last.data()), count};
}

}  // namespace

LaunchIndex::LaunchIndex(MappedBytes file) : file_(std::move(file)) {
  ByteView rest = file_.bytes;
  trailer_ = take_last<IndexTrailer>(rest, 1)[0];
  nodes_ = take_last<IndexedNode>(rest, trailer_.nodes);
  warps_ = take_last<IndexedWarp>(rest, trailer_.warps);
  if (warps_.empty()) fail("none of this launch's threads were saved");
}

uint64_t write_launch_index(const profile::Profile& profile, const profile::LaunchExtent& launch,
                            const ByteSink& sink, std::span<const IndexedNode> numbered,
                            unsigned threads) {
  Index index{sink};
  for (const IndexedNode& node : numbered)
    index.tree.absorb({.call_site = node.call_site, .function = node.function}, node.parent);
  std::deque<IndexWriter> writers;
  std::vector<profile::ThreadObserver*> observers;
  while (writers.size() < std::min(threads, kMostThreads)) {
    observers.push_back(&writers.emplace_back(analysis::start_in_profile(profile, launch), index));
  }
  const std::vector<profile::CallTree> trees = profile::replay_launch(profile, launch, observers);
  for (size_t i = 0; i < trees.size(); ++i) writers[i].add_times(trees[i]);
  return index.finish();
}

}  // namespace warpglass::view
