#pragma once

#include "profile/profile.h"

// What did --kernel and --launch choose, and what else is there?
namespace warpglass::analysis {

// Throws Error if the sieve has kept nothing. The message lists the kernels or the launches that
// it was offered; `noun` says what they are, as "traced launch" does.
void require_match(const profile::LaunchSieve& sieve, std::string_view noun);

// The same for the launches that an export has timelines of.
void require_timed_match(const profile::Profile& profile, const profile::LaunchChoice& choice);

// The profile with only the chosen launches. Throws Error as open_profile and require_match do.
profile::Profile open_chosen(const std::filesystem::path& path,
                             const profile::LaunchChoice& choice);

// What a report of such a profile leaves out; nothing if the profile is whole.
std::vector<std::string> choice_notes(const profile::Profile& profile);

}  // namespace warpglass::analysis
