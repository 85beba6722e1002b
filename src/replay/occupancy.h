#pragma once

#include "replay/stage.h"

// Versions of a launch that differ in how many of its blocks an SM holds.
namespace warpglass::replay {

uint32_t blocks_per_sm(const Version& version);

// With as much more shared memory as lets in about half as many. Nothing if only one fits as it is.
std::optional<Version> with_fewer_blocks(Stage& stage);

// The registers with which one more block would fit, and those with which half as many more would.
// Empty unless registers are the limit.
std::vector<uint32_t> register_caps(const Stage& stage);

}  // namespace warpglass::replay
