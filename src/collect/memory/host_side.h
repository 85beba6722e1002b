#pragma once

#include <string>
#include <vector>

#include "base/bytes.h"
#include "collect/memory/region.h"

// What in this process, outside the driver, can share memory with a kernel.
namespace warpglass::collect {

// From now on, the threads that CUPTI and the driver start get the collector's name. CUPTI's would
// otherwise have the program's.
void adopt_threads_of_nvidia();
// Whether the program has a thread besides the calling one. Ours and the driver's do not count.
bool program_has_other_threads();

// Adds the process's writable memory as regions of kind kPageable, wherever none of `regions` lies.
// Both lists are in the order of their addresses.
std::vector<Region> with_pageable_memory(const std::vector<Region>& regions);

// The bytes at an address of this process; fewer where its memory ends.
Bytes read_own_memory(uint64_t address, size_t size);

}  // namespace warpglass::collect
