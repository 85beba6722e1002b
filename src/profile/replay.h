#pragma once

#include "profile/profile.h"
#include "profile/thread_observer.h"
#include "profile/trace.h"

namespace warpglass::profile {

// Reads a profile's events once, a chunk at a time. Memory follows the warps that are resident
// together and the number of launches, not the number of events. Damage is noted in the result.
// Node ids are the same in every replay of a profile.
Trace replay(const Profile& profile, ThreadObserver* observer = nullptr);

}  // namespace warpglass::profile
