#pragma once

#include <span>
#include <vector>

#include "collect/memory/region.h"

// Reads the program's memory where it lies. Any copy that the driver makes of managed memory moves
// it to the GPU, which would hide the page faults of the launch that follows.
namespace warpglass::collect {

// The region in parts, in their order. Those that the host must read, since some of their pages are
// its own, are of kind kPinned. Parts end only where a capture's blocks do.
std::vector<Region> parts_by_residence(const Region& region);

// The bytes must lie in a region of that kind. The context must be idle.
void read_in_place(Region::Kind kind, CUdeviceptr address, std::span<uint8_t> bytes,
                   CUstream stream);

}  // namespace warpglass::collect
