#pragma once

#include "profile/profile.h"

// What did --kernel and --launch choose, and what else is there?
namespace warpglass::analysis {

class Report;

// Throws Error if the sieve has kept nothing. The message lists the kernels or the launches that
// it was offered; `noun` says what they are, as "traced launch" does.
void require_match(const profile::LaunchSieve& sieve, std::string_view noun);

// The same for the launches that an export has timelines of.
void require_timed_match(const Report& report, const profile::LaunchChoice& choice);

// Leaves the profile only the chosen launches. Throws Error as require_match does.
void keep_chosen(profile::Profile& profile, const profile::LaunchChoice& choice,
                 std::span<const std::string_view> timed_kernels);

// What a report of such a profile leaves out; nothing if the profile is whole.
std::vector<std::string> choice_notes(const profile::Profile& profile);

}  // namespace warpglass::analysis
