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

// Three launches. In `twice`, two warps call `shared`: the first for long, and the second briefly
// from another place. `plain` and `other` make no calls.
ProfileBuilder small_kernels_profile();

// One launch of this many threads, which run `first_half` or `second_half`.
constexpr uint32_t kManyThreads = 1 << 20;
ProfileBuilder wide_profile();

// Eight blocks with phases, in which two warps multiply and mostly wait for the one that loads.
ProfileBuilder starved_profile();

// The real recording of the probe `coalescing`, in which the last site now wastes sectors, beside a
// made-up `bank-conflicts` that also has a figure `requests`.
void write_wasteful_probes(const std::filesystem::path& file);

// Warps whose lanes make seeded random calls, one group after another.
ProfileBuilder random_profile(uint32_t seed, uint32_t blocks, uint32_t calls);

}  // namespace warpglass::test
