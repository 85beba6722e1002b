#include "view/threads/pick.h"

#include <algorithm>

namespace warpglass::view {

std::optional<Moment> pick_moment(const LaunchIndex& index, const Window& pixel,
                                  std::span<const Slot> node_slots, Slot slot) {
  enum Rank : uint8_t { kAbsent, kFinished, kWaiting, kRunning, kRunningInSlot };
  std::pair<Rank, double> best{kAbsent, 0};
  std::optional<Moment> moment;
  for_each_warp(pixel.threads, [&](uint32_t warp, LaneMask lanes) {
    const WarpData data = index.data(warp);
    const auto on_clock = [&](double ns) {
      return (ns - static_cast<double>(data.warp.start_ns)) / data.stretch();
    };
    const double first_ns = on_clock(pixel.start_ns);
    const double last_ns = on_clock(pixel.end_ns);
    const auto offer = [&](Rank rank, uint32_t lane, uint64_t from_ns, uint64_t to_ns) {
      const double from = std::max(static_cast<double>(from_ns), first_ns);
      const double to = std::min(static_cast<double>(to_ns), last_ns);
      if (to <= from || std::pair(rank, to - from) <= best) return;
      best = {rank, to - from};
      moment = {warp * profile::kWarpSize + lane, static_cast<uint64_t>((from + to) / 2)};
    };
    if (data.warp.clock_ns == 0)
      return offer(kRunning, profile::first_lane(lanes), 0, data.warp.elapsed_ns);
    if (last_ns <= 0 || first_ns >= static_cast<double>(data.warp.clock_ns)) return;

    profile::for_each_lane(lanes, [&](uint32_t lane) {
      offer(kWaiting, lane, 0, data.finish_ns(lane));
      offer(kFinished, lane, data.finish_ns(lane), data.warp.clock_ns);
    });
    const Run* const end = data.runs.data() + data.runs.size();
    for (const Run* run = data.run_at(static_cast<uint64_t>(std::max(first_ns, 0.0)));
         run != end && static_cast<double>(run->start_ns) < last_ns; ++run) {
      if ((run->lanes & lanes) == 0) continue;
      const uint32_t lane = profile::first_lane(run->lanes & lanes);
      data.for_each_step(*run, [&](NodeId node, uint64_t from_ns, uint64_t to_ns) {
        offer(node_slots[node] == slot ? kRunningInSlot : kRunning, lane, from_ns, to_ns);
      });
    }
  });
  return moment;
}

}  // namespace warpglass::view
