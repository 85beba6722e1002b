#pragma once

#include "instrument/calls/entry_probe.h"
#include "instrument/calls/folding.h"
#include "instrument/patching/patcher.h"

namespace warpglass::instrument {

// Adds a probe that writes a record at each of a section's `sites`, which are numbered from
// `first_site`. Each has one of `foldings`.
void add_call_probes(Patcher& patcher, const binary::CodeSection& section,
                     std::span<const SiteWithFrames> sites, std::span<const SiteFolding> foldings,
                     uint32_t first_site, const TraceSettings& settings);

// Makes a kernel tell the probes in shared functions to record nothing.
void add_untraced_entry(Patcher& patcher, const binary::CodeSection& kernel, ProbeKind kind);

}  // namespace warpglass::instrument
