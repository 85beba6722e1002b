#pragma once

#include "instrument/calls/entry_probe.h"
#include "instrument/patching/patcher.h"

namespace warpglass::instrument {

// Adds a probe that writes a record at each of a section's `sites`, which are numbered from
// `first_site`.
void add_call_probes(Patcher& patcher, const binary::CodeSection& section,
                     const std::vector<Site>& sites, uint32_t first_site,
                     const TraceSettings& settings);

// Makes a kernel tell the probes in shared functions to record nothing.
void add_untraced_entry(Patcher& patcher, const binary::CodeSection& kernel, bool is_quick);

}  // namespace warpglass::instrument
