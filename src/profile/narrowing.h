#pragma once

#include "profile/profile.h"

namespace warpglass::profile {

// Takes from the profile each launch that the sieve does not keep, and the sums of kernels that
// have none left. The timeline stays whole, since its gaps mean nothing without every kernel.
// `timed_kernels` are its kernels.
void narrow(Profile& profile, LaunchSieve& sieve, std::span<const std::string_view> timed_kernels);

// Offers the sieve the traced launches, and changes nothing.
void offer_traced_launches(const Profile& profile, LaunchSieve& sieve);

// Whether the events may hold a launch that is in no list, as those of a killed process may.
bool may_have_unlisted_launches(const Profile& profile);

}  // namespace warpglass::profile
