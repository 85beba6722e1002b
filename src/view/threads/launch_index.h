#pragma once

#include <span>

#include "profile/calls/replay.h"
#include "view/cache.h"

// Everything that the threads of one launch did, laid out to be scanned: 4 bytes for each record,
// and about 60 for each change of a warp's running lanes.
namespace warpglass::view {

using profile::LaneMask;
using profile::NodeId;

// The time from one record of a warp to the next.
class Step {
 public:
  static constexpr uint32_t kMaxNs = (1U << 12) - 1;
  static constexpr NodeId kMaxNode = (1U << 20) - 1;

  Step(NodeId node, uint32_t duration_ns) : bits_(node << 12 | duration_ns) {}
  [[nodiscard]] NodeId node() const { return bits_ >> 12; }
  [[nodiscard]] uint32_t duration_ns() const { return bits_ & kMaxNs; }

 private:
  uint32_t bits_;
};

// Consecutive steps of the same lanes, on the warp's corrected clock. The last step lasts until
// `end_ns`, so it alone can be longer than Step::kMaxNs. Neither starts nor ends ever go back.
struct Run {
  uint64_t start_ns;
  uint64_t end_ns;
  LaneMask lanes;
  uint32_t steps_end;  // its steps start at the previous run's steps_end
  uint32_t sums_end;   // likewise
  uint32_t padding = 0;
};

// A run's time in one node. A run of over 4 s has none.
struct NodeSum {
  NodeId node;
  uint32_t ns;
};

struct IndexedWarp {
  uint64_t start_ns;    // from the launch's start
  uint64_t elapsed_ns;  // its life on the GPU's own clock
  uint64_t clock_ns;    // and on the corrected clock
  uint64_t offset;      // of its runs, its lanes' finishing times, its sums and its steps
  uint32_t runs;
  uint32_t steps;
  uint32_t block;
  uint32_t warp;
  uint32_t sm;
  LaneMask launched;
  LaneMask finished_early;  // the lanes that have a finishing time
  uint32_t sums;
};

struct IndexedNode {
  NodeId parent;
  uint32_t depth;
  profile::FunctionId function;
  profile::CallSiteId call_site;
  uint64_t active_ns;
};

// The end of an index. Its warps, by block and number, and its nodes stand before it.
struct IndexTrailer {
  uint64_t warps;
  uint64_t nodes;
  uint64_t threads;
  uint64_t duration_ns;
};

struct WarpData {
  const IndexedWarp& warp;
  std::span<const Run> runs;
  const uint64_t* finishes;
  const NodeSum* sums;
  const Step* steps;

  // From then on, the lane's waits are those of a thread that has finished.
  [[nodiscard]] uint64_t finish_ns(uint32_t lane) const {
    const LaneMask bit = LaneMask{1} << lane;
    if ((warp.finished_early & bit) == 0) return warp.clock_ns;
    return finishes[profile::count_lanes(warp.finished_early & (bit - 1))];
  }

  // The probes' cost is spread evenly over the warp's life, so that it starts and ends when it did.
  [[nodiscard]] double stretch() const {
    return warp.clock_ns == 0
               ? 1
               : static_cast<double>(warp.elapsed_ns) / static_cast<double>(warp.clock_ns);
  }

  // The first run that ends at `clock_ns` or later.
  [[nodiscard]] const Run* run_at(uint64_t clock_ns) const {
    return std::partition_point(runs.data(), runs.data() + runs.size(),
                                [&](const Run& run) { return run.end_ns < clock_ns; });
  }

  [[nodiscard]] std::span<const Step> steps_of(const Run& run) const {
    return {steps + (&run == runs.data() ? 0 : (&run)[-1].steps_end), steps + run.steps_end};
  }

  [[nodiscard]] std::span<const NodeSum> sums_of(const Run& run) const {
    return {sums + (&run == runs.data() ? 0 : (&run)[-1].sums_end), sums + run.sums_end};
  }

  // Calls visit(node, start_ns, end_ns).
  template <typename Visit>
  void for_each_step(const Run& run, Visit visit) const {
    const std::span<const Step> all = steps_of(run);
    uint64_t start_ns = run.start_ns;
    for (const Step step : all.first(all.size() - 1)) {
      visit(step.node(), start_ns, start_ns + step.duration_ns());
      start_ns += step.duration_ns();
    }
    visit(all.back().node(), start_ns, run.end_ns);
  }
};

class LaunchIndex {
 public:
  static constexpr uint64_t kMaxThreads = uint64_t{1} << 25;

  explicit LaunchIndex(MappedBytes file);

  [[nodiscard]] std::span<const IndexedWarp> warps() const { return warps_; }
  [[nodiscard]] std::span<const IndexedNode> nodes() const { return nodes_; }
  [[nodiscard]] uint64_t threads() const { return trailer_.threads; }
  [[nodiscard]] uint64_t duration_ns() const { return trailer_.duration_ns; }

  [[nodiscard]] WarpData data(uint32_t warp_index) const {
    const IndexedWarp& warp = warps_[warp_index];
    const auto* runs = reinterpret_cast<const Run*>(file_.bytes.data() + warp.offset);
    const auto* finishes = reinterpret_cast<const uint64_t*>(runs + warp.runs);
    const auto* sums =
        reinterpret_cast<const NodeSum*>(finishes + profile::count_lanes(warp.finished_early));
    return {
        warp, {runs, warp.runs}, finishes, sums, reinterpret_cast<const Step*>(sums + warp.sums)};
  }

 private:
  MappedBytes file_;
  IndexTrailer trailer_;
  std::span<const IndexedWarp> warps_;
  std::span<const IndexedNode> nodes_;
};

// Replays the launch. It holds the warps that are resident together, and a header for each other.
// Threads number the nodes as they find them, after those that are `numbered` already. Gives the
// number of steps.
uint64_t write_launch_index(const profile::Profile& profile, const profile::LaunchExtent& launch,
                            const ByteSink& sink, std::span<const IndexedNode> numbered = {},
                            unsigned threads = usable_cores());

}  // namespace warpglass::view
