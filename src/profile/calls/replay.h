#pragma once

#include "profile/calls/thread_observer.h"
#include "profile/calls/trace.h"
#include "profile/profile.h"

namespace warpglass::profile {

// Reads a profile's events once, a chunk at a time. Memory follows the warps that are resident
// together and the number of launches, not the number of events. Damage is noted in the result.
// Node ids are the same in every replay of a profile.
Trace replay(const Profile& profile, ThreadObserver* observer = nullptr);

// One launch, and its first and last record on the GPU's own clock.
struct LaunchExtent {
  uint32_t process = 0;
  uint32_t context = 0;
  uint32_t number = 0;
  uint64_t start_ns = 0;
  uint64_t end_ns = 0;
};

// Reads only the chunks that can hold this launch. The tree has node ids of its own.
CallTree replay_launch(const Profile& profile, const LaunchExtent& launch,
                       ThreadObserver& observer);

}  // namespace warpglass::profile
