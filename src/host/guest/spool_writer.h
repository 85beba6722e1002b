#pragma once

#include "host/spool_layout.h"

namespace warpglass::host {

// Null unless this process runs under a recorder that it can reach.
extern Spool* shared_spool;

void attach_spool();

// Adds an entry with the caller's stack, or counts it as lost. It keeps errno, and is safe in a
// signal handler and after any kind of fork.
void write_entry(Call call, uint64_t start_ns, uint64_t end_ns, uint32_t correlation);

}  // namespace warpglass::host
