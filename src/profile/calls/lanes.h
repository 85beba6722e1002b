#pragma once

#include <bit>
#include <cstdint>

namespace warpglass::profile {

constexpr uint32_t kWarpSize = 32;

// Bit i stands for lane i of a warp.
using LaneMask = uint32_t;

inline uint32_t first_lane(LaneMask lanes) { return std::countr_zero(lanes); }

inline uint32_t count_lanes(LaneMask lanes) { return std::popcount(lanes); }

template <typename Visit>
void for_each_lane(LaneMask lanes, Visit visit) {
  for (; lanes != 0; lanes &= lanes - 1) visit(first_lane(lanes));
}

}  // namespace warpglass::profile
