#pragma once

#include <bit>
#include <cstdint>

namespace warpglass::profile {

constexpr uint32_t kWarpSize = 32;

// Bit i stands for lane i of a warp.
using LaneMask = uint32_t;

inline uint32_t first_lane(LaneMask lanes) { return std::countr_zero(lanes); }

// Without -mpopcnt, std::popcount is a call into the runtime library.
inline uint32_t count_lanes(LaneMask lanes) {
  lanes -= (lanes >> 1) & 0x55555555U;
  lanes = (lanes & 0x33333333U) + ((lanes >> 2) & 0x33333333U);
  return (((lanes + (lanes >> 4)) & 0x0F0F0F0FU) * 0x01010101U) >> 24;
}

template <typename Visit>
void for_each_lane(LaneMask lanes, Visit visit) {
  for (; lanes != 0; lanes &= lanes - 1) visit(first_lane(lanes));
}

}  // namespace warpglass::profile
