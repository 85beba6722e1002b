#pragma once

#include <cstdint>
#include <ctime>
#include <memory>
#include <string>
#include <vector>

#include "base/descriptor.h"

namespace warpglass::host {

// Null, with errno set, if it cannot be mapped.
std::shared_ptr<void> map_shared(const Descriptor& file, size_t bytes);

// The start of a file of /proc; empty if it cannot be read.
std::string read_proc_file(const std::string& path);

// The entries of a folder of /proc that are numbers, in order.
std::vector<uint32_t> numbered_entries(const std::string& folder);

uint64_t clock_ns(clockid_t clock = CLOCK_MONOTONIC);

}  // namespace warpglass::host
