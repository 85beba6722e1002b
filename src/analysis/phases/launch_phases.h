#pragma once

#include <set>

#include "analysis/phases/warp_sample.h"
#include "analysis/report.h"

namespace warpglass::analysis {

// The role of each warp of one launch, and who ended whose waits in some of its blocks.
class LaunchPhases {
 public:
  // Replays the launch, if the profile has phases.
  LaunchPhases(const Report& report, const profile::LaunchExtent& launch,
               const std::set<uint32_t>& blocks = {});

  // The name that it has in the report, or an empty one.
  [[nodiscard]] std::string_view role_of(uint32_t block, uint32_t warp) const;
  // Their times count from the profile's first record.
  [[nodiscard]] const std::vector<Handoff>& handoffs() const { return handoffs_; }

 private:
  class Sampler;
  struct WarpRole {
    std::pair<uint32_t, uint32_t> block_and_warp;
    std::string_view role;
  };

  std::vector<WarpRole> roles_;
  std::vector<Handoff> handoffs_;
};

}  // namespace warpglass::analysis
