#pragma once

#include <set>

#include "instrument/patching/patcher.h"

// Where probes keep their stream in uniform registers. Sections are known by their ELF index.
namespace warpglass::instrument {

// The sections to analyse so that those of `probed` that make many records get quicker probes, or
// none if that would take nvdisasm long. `with_frames` have inlined functions, and are analysed
// anyway.
std::set<uint32_t> sections_worth_analysing(const binary::CodeMap& map,
                                            const std::vector<uint32_t>& probed,
                                            const std::set<uint32_t>& with_frames);

// Those whose warps, by the analysis, never come to code that uses those registers.
std::set<uint32_t> sections_with_quick_probes(const Patcher& patcher);

}  // namespace warpglass::instrument
