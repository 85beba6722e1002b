#include "analysis/calls/timeline_cut.h"

#include <algorithm>

#include "analysis/calls/range_observer.h"
#include "analysis/wording.h"
#include "base/error.h"
#include "profile/calls/replay.h"

namespace warpglass::analysis {
namespace {

bool comes_before(const CutThread& left, const CutThread& right) {
  const auto order = [](const CutThread& thread) {
    return std::tie(thread.warp.process, thread.warp.context, thread.warp.launch, thread.number,
                    thread.warp_serial);
  };
  return order(left) < order(right);
}

struct WarpCounts {
  uint64_t serial;
  uint64_t first_thread;
  std::array<uint64_t, profile::kWarpSize> events;
};

// Counts each thread's events. Threads end in no order, so a heap keeps the first that fit.
class EventCensus : public RangeObserver<WarpCounts> {
 public:
  EventCensus(const profile::Profile& profile, const Ranges& ranges, CutSize limit)
      : RangeObserver(profile, ranges), limit_(limit) {}

  std::vector<CutThread> heap;
  CutSize seen;
  uint64_t kept_events = 0;
  std::optional<CutThread> first_left_out;

 private:
  profile::LaneMask on_start(WarpCounts& warp, uint64_t serial, uint64_t first_thread,
                             profile::LaneMask lanes) override {
    warp.serial = serial;
    warp.first_thread = first_thread;
    return lanes;
  }

  void on_change(WarpCounts& warp, profile::LaneMask lanes, uint64_t /*time_ns*/,
                 profile::NodeId /*node*/) override {
    profile::for_each_lane(lanes, [&](uint32_t lane) { ++warp.events[lane]; });
  }

  void on_end(const WarpCounts& warp, const profile::WarpPlace& place) override {
    for (uint32_t lane = 0; lane < profile::kWarpSize; ++lane) {
      if (warp.events[lane] == 0) continue;
      add({place, lane, warp.first_thread + lane, warp.serial, warp.events[lane]});
    }
  }

  void add(const CutThread& thread) {
    ++seen.threads;
    seen.events += thread.events;
    if (first_left_out && comes_before(*first_left_out, thread)) return;
    heap.push_back(thread);
    std::push_heap(heap.begin(), heap.end(), comes_before);
    kept_events += thread.events;
    while (heap.size() > limit_.threads || kept_events > limit_.events) {
      std::pop_heap(heap.begin(), heap.end(), comes_before);
      first_left_out = heap.back();
      kept_events -= heap.back().events;
      heap.pop_back();
    }
  }

  CutSize limit_;
};

struct KeptLanes {
  profile::LaneMask lanes;
  std::array<size_t, profile::kWarpSize> indices;
};

class KeptEvents : public RangeObserver<const KeptLanes*> {
 public:
  KeptEvents(const TimelineCut& cut, const TimelineCut::Visitor& visit)
      : RangeObserver(cut.source(), cut.ranges()), visit_(visit) {
    for (size_t index = 0; index < cut.threads().size(); ++index) {
      const CutThread& thread = cut.threads()[index];
      KeptLanes& warp = warps_[thread.warp_serial];
      warp.lanes |= 1U << thread.lane;
      warp.indices[thread.lane] = index;
    }
  }

  uint64_t events = 0;

 private:
  profile::LaneMask on_start(const KeptLanes*& warp, uint64_t serial, uint64_t /*first_thread*/,
                             profile::LaneMask /*lanes*/) override {
    const auto found = warps_.find(serial);
    if (found == warps_.end()) return 0;
    warp = &found->second;
    return warp->lanes;
  }

  void on_change(const KeptLanes*& warp, profile::LaneMask lanes, uint64_t time_ns,
                 profile::NodeId node) override {
    events += profile::count_lanes(lanes);
    profile::for_each_lane(lanes,
                           [&](uint32_t lane) { visit_(warp->indices[lane], time_ns, node); });
  }

  const TimelineCut::Visitor& visit_;
  std::unordered_map<uint64_t, KeptLanes> warps_;  // by serial
};

}  // namespace

TimelineCut::TimelineCut(const profile::Profile& profile, const Ranges& ranges, CutSize limit)
    : profile_(profile), ranges_(ranges) {
  EventCensus census(profile, ranges, limit);
  profile::replay(profile, &census);
  threads_ = std::move(census.heap);
  std::sort_heap(threads_.begin(), threads_.end(), comes_before);
  in_ranges_ = census.seen;
  kept_ = {threads_.size(), census.kept_events};
  first_left_out_ = census.first_left_out;
  if (!threads_.empty()) return;
  if (first_left_out_) {
    fail("{} alone has {}, and the limit is {}.\n  Give a short --time, or raise --max-events.",
         thread_name(*first_left_out_), counted(first_left_out_->events, "event"),
         count_text(limit.events));
  }
  fail("no traced thread matches --kernel, --launch, --threads and --time as given.\n  {}",
       "`warpglass report` lists the launches, with their kernels, times and threads.");
}

void TimelineCut::replay(const Visitor& visit) const {
  KeptEvents kept(*this, visit);
  profile::replay(profile_, &kept);
  if (kept.events != kept_.events) fail("{} changed while it was read", profile_.path.string());
}

std::string TimelineCut::thread_name(const CutThread& thread) const {
  const profile::WarpPlace& warp = thread.warp;
  return fmt::format("thread {} of launch {}", thread.number,
                     launch_name(profile_, warp.process, warp.context, warp.launch));
}

std::vector<std::string> TimelineCut::notes() const {
  std::vector<std::string> lines;
  if (!ranges_.is_everything()) {
    lines.push_back(fmt::format("Timelines cover only what was asked for: {} with {}.",
                                counted(in_ranges_.threads, "thread"),
                                counted(in_ranges_.events, "event")));
  }
  if (!first_left_out_) return lines;
  const profile::WarpPlace& next = first_left_out_->warp;
  lines.push_back(fmt::format(
      "To limit the size, timelines stop after {}: they hold {} of {} and {} of {}.\n"
      "  For the next threads, give `--launch {} --threads {}-{}`. A short --time fits more "
      "threads, and `--max-events all` lifts the limit.",
      thread_name(threads_.back()), count_text(kept_.threads),
      counted(in_ranges_.threads, "thread"), count_text(kept_.events),
      counted(in_ranges_.events, "event"),
      launch_name(profile_, next.process, next.context, next.launch), first_left_out_->number,
      ranges_.threads.last == UINT64_MAX ? "" : std::to_string(ranges_.threads.last)));
  return lines;
}

}  // namespace warpglass::analysis
