#pragma once

#include <array>
#include <unordered_map>

#include "analysis/calls/ranges.h"

namespace warpglass::analysis {

// Passes on the context changes that fall in some Ranges. A thread that is alive at an end of the
// time range seems to start or end there. `State` is kept for each live warp.
template <typename State>
class RangeObserver : public profile::ThreadObserver {
 public:
  RangeObserver(const profile::Profile& profile, Ranges ranges)
      : profile_(profile), ranges_(std::move(ranges)) {}

  void on_context_change(const profile::WarpPlace& place, profile::LaneMask lanes, uint64_t time_ns,
                         const profile::CallTree& /*tree*/, profile::NodeId node) final {
    if (&place != last_place_) find_warp(place);
    Warp& warp = *last_warp_;
    lanes &= warp.wanted;
    if (lanes == 0) return;
    if (time_ns < ranges_.time_ns.first) {
      profile::for_each_lane(lanes, [&](uint32_t lane) { warp.earlier_nodes[lane] = node; });
      warp.earlier |= lanes;
      return;
    }
    profile::for_each_lane(lanes & warp.earlier, [&](uint32_t lane) {
      on_change(warp.state, 1U << lane, ranges_.time_ns.first, warp.earlier_nodes[lane]);
    });
    warp.begun |= lanes & warp.earlier;
    warp.earlier &= ~lanes;
    if (time_ns <= ranges_.time_ns.last) {
      on_change(warp.state, lanes, time_ns, node);
      warp.begun |= lanes;
    } else {
      on_change(warp.state, lanes & warp.begun, ranges_.time_ns.last, profile::kNoNode);
      warp.wanted &= ~lanes;
    }
  }

  void on_warp_end(const profile::WarpPlace& place, const profile::WarpTotals& /*totals*/) final {
    if (const auto warp = live_.extract(&place)) on_end(warp.mapped().state, place);
    last_place_ = nullptr;
  }

 protected:
  // `serial` counts the warps as they start, so it is the same in every replay, and tells apart
  // even the warps that a damaged file gives one place. Gives those of `lanes` that are wanted.
  virtual profile::LaneMask on_start(State& state, uint64_t serial, uint64_t first_thread,
                                     profile::LaneMask lanes) = 0;
  virtual void on_change(State& state, profile::LaneMask lanes, uint64_t time_ns,
                         profile::NodeId node) = 0;
  virtual void on_end(const State& /*state*/, const profile::WarpPlace& /*place*/) {}

 private:
  struct Warp {
    profile::LaneMask wanted = 0;
    profile::LaneMask earlier = 0;  // whose last change came before the time range
    profile::LaneMask begun = 0;
    State state{};
    std::array<profile::NodeId, profile::kWarpSize> earlier_nodes{};
  };

  void find_warp(const profile::WarpPlace& place) {
    const auto [found, is_new] = live_.try_emplace(&place);
    last_place_ = &place;
    last_warp_ = &found->second;
    if (!is_new) return;
    const uint64_t serial = started_++;
    if (!ranges_.has_launch_of(profile_.code, place)) return;
    const uint64_t first_thread = first_thread_number(profile_, place);
    profile::LaneMask lanes = 0;
    for (uint32_t lane = 0; lane < profile::kWarpSize; ++lane) {
      lanes |= profile::LaneMask{ranges_.threads.has(first_thread + lane)} << lane;
    }
    last_warp_->wanted = on_start(last_warp_->state, serial, first_thread, lanes);
  }

  const profile::Profile& profile_;
  Ranges ranges_;
  std::unordered_map<const profile::WarpPlace*, Warp> live_;
  const profile::WarpPlace* last_place_ = nullptr;
  Warp* last_warp_ = nullptr;
  uint64_t started_ = 0;
};

}  // namespace warpglass::analysis
