#pragma once

#include "base/cores.h"
#include "profile/calls/thread_observer.h"
#include "profile/calls/trace.h"
#include "profile/profile.h"

namespace warpglass::profile {

// Reads a profile's events, a few chunks at a time. Memory follows the warps that are resident
// together and the number of launches, not the number of events. Damage is noted in the result,
// which is the same for any number of threads. The observer is called on the caller's.
Trace replay(const Profile& profile, ThreadObserver* observer = nullptr,
             unsigned threads = usable_cores());

// Reads only the chunks that can hold this launch. Each observer sees a share of the warps, on a
// thread of its own, and with a tree of its own.
std::vector<CallTree> replay_launch(const Profile& profile, const LaunchExtent& launch,
                                    std::span<ThreadObserver* const> observers);

}  // namespace warpglass::profile
