#pragma once

#include "analysis/calls/profile_builder.h"

// Profiles that no recording gives.
namespace warpglass::test {

// 100,000 threads that take 1 us, and among them this one, which takes 100 us in `slow_case`.
constexpr uint32_t kStraggler = 61'803;
ProfileBuilder straggler_profile();

// Two kernels, whose names and command line look like HTML. One function is recursive. The run was
// killed.
ProfileBuilder markup_profile();

// Warps whose lanes make seeded random calls, one group after another.
ProfileBuilder random_profile(uint32_t seed, uint32_t blocks, uint32_t calls);

}  // namespace warpglass::test
