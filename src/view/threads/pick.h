#pragma once

#include "view/threads/picture.h"

namespace warpglass::view {

struct Moment {
  ThreadCode thread;
  uint64_t clock_ns;  // on its warp's clock
};

// What a pixel stands for: the longest step in it that has its colour; if none ran, a thread that
// waited; or else one that had finished.
std::optional<Moment> pick_moment(const LaunchIndex& index, const Window& pixel,
                                  std::span<const Slot> node_slots, Slot slot);

}  // namespace warpglass::view
