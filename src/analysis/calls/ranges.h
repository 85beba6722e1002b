#pragma once

#include <string>

#include "profile/calls/thread_observer.h"
#include "profile/profile.h"

// Which launches, threads and times does the user want?
namespace warpglass::analysis {

using profile::Range;

struct Ranges : profile::LaunchChoice {
  Range threads;  // numbered within their launch
  Range time_ns;  // from the profile's first record

  [[nodiscard]] bool has_launch_of(const profile::Code& code, const profile::WarpPlace& warp) const;
  [[nodiscard]] bool is_everything() const;
};

// Adds the values of --threads and --time; an empty one is no limit. Throws Error.
Ranges parse_ranges(profile::LaunchChoice launches, std::string_view threads,
                    std::string_view time);

// The value of --max-events: a number, or UINT64_MAX for "all". Throws Error.
uint64_t parse_event_limit(std::string_view text);

// A launch as the text report names it, and as --launch takes it.
std::string launch_name(const profile::Profile& profile, uint32_t process, uint32_t context,
                        uint32_t launch);

inline uint64_t thread_in_block(const profile::WarpPlace& warp, uint32_t lane) {
  return uint64_t{warp.warp} * profile::kWarpSize + lane;
}

// Of lane 0, in its launch: the block's linear index times its size, plus the index in the block.
uint64_t first_thread_number(const profile::Profile& profile, const profile::WarpPlace& warp);

}  // namespace warpglass::analysis
