#pragma once

#include <vector>

#include "base/bytes.h"
#include "collect/memory/region.h"

// The process's ordinary memory, which a kernel can use on some systems.
namespace warpglass::collect {

// Adds the process's writable memory as regions of kind kPageable, wherever none of `regions` lies.
// Both lists are in the order of their addresses.
std::vector<Region> with_pageable_memory(const std::vector<Region>& regions);

// The bytes at an address of this process; fewer where its memory ends.
Bytes read_own_memory(uint64_t address, size_t size);

}  // namespace warpglass::collect
