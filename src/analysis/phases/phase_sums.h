#pragma once

#include <map>

#include "profile/calls/code.h"

namespace warpglass::analysis {

// A phase is known by the site at which it stands in the call tree.
using PhaseId = profile::CallSiteId;

struct PhaseSum {
  uint64_t entries = 0;
  uint64_t warp_ns = 0;
  uint64_t running_ns = 0;               // of the `wgmma` that it started
  uint64_t fewest_entries = UINT64_MAX;  // of a warp that entered it at all
  uint64_t most_entries = 0;
  uint64_t warps = 0;
  // These two are of the sampled SMs.
  double exposed_ns = 0;
  std::map<uint32_t, uint64_t> ended_by_ns;  // by role
};

// The warps of a kernel that run the same code.
struct RoleKind {
  std::string_view name;
  PhaseId main_loop = profile::kNoCallSite;

  bool operator==(const RoleKind&) const = default;
};

struct RoleSum {
  RoleKind kind;
  bool multiplies = false;
  uint64_t warps = 0;
  uint64_t warp_ns = 0;
  std::map<PhaseId, PhaseSum> phases;
  std::map<PhaseId, PhaseSum> iterations;  // by loop
};

struct KernelPhaseSums {
  std::vector<RoleSum> roles;
  uint32_t probe_ns = 0;  // of one that writes a record, by the calibration
  uint64_t sampled_ns = 0;
  uint64_t multiplying_ns = 0;  // of that, with a product known to be running
};

// The innermost group of that kind that holds the phase, or kNoCallSite.
PhaseId group_around(const profile::Code& code, PhaseId phase, PhaseKind kind);

}  // namespace warpglass::analysis
