#pragma once

#include "profile/host/host.h"
#include "profile/timeline/timeline.h"

namespace warpglass::profile::host {

// The times in which a process of a host was to be recorded, in order.
using Windows = std::function<std::vector<timeline::Span>(const std::string& host, uint32_t pid)>;

// Adds a recording and its processes. Damage is noted in the recording, and ends its reading.
void read_host_file(const std::filesystem::path& path, const Windows& windows, Host& host);

}  // namespace warpglass::profile::host
