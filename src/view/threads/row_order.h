#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "analysis/phases/launch_phases.h"
#include "view/threads/launch_index.h"

namespace warpglass::view {

enum class Order : uint8_t { kThread, kSm, kStart, kDuration, kRole };
constexpr std::array<std::string_view, 5> kOrderNames{"thread", "sm", "start", "duration", "role"};

// Throws Error for another name.
Order order_named(std::string_view name);

// A thread, as 32 times its warp's place in the index plus its lane.
using ThreadCode = uint32_t;

// The launch's threads from the top of the picture down. Only by duration are warps taken apart.
std::vector<ThreadCode> ordered_threads(const LaunchIndex& index,
                                        const analysis::LaunchPhases& phases, Order order);

// Calls visit(warp_index, lanes) for each stretch of `threads` that is in one warp.
template <typename Visit>
void for_each_warp(std::span<const ThreadCode> threads, Visit visit) {
  for (size_t at = 0; at < threads.size();) {
    const uint32_t warp = threads[at] / profile::kWarpSize;
    LaneMask lanes = 0;
    for (; at < threads.size() && threads[at] / profile::kWarpSize == warp; ++at) {
      lanes |= LaneMask{1} << threads[at] % profile::kWarpSize;
    }
    visit(warp, lanes);
  }
}

}  // namespace warpglass::view
