#pragma once

#include <set>

#include "instrument/calls/warp_registers.h"
#include "instrument/patching/patcher.h"

// Where probes keep their stream in uniform registers. Sections are known by their ELF index.
namespace warpglass::instrument {

// The sections to analyse so that those of `probed` that make many records get quicker probes, or
// none if that would take nvdisasm long. `with_frames` have inlined functions, and are analysed
// anyway.
std::set<uint32_t> sections_worth_analysing(const binary::CodeMap& map,
                                            const std::vector<uint32_t>& probed,
                                            const std::set<uint32_t>& with_frames);

// For each section, `wanted` if its warps never meet those registers, by the analysis, or else a
// simpler kind.
std::map<uint32_t, ProbeKind> choose_probe_kinds(const Patcher& patcher, ProbeKind wanted);

// For a kernel with quick probes: other uniform registers that its warps never meet.
std::vector<binary::UniformRegister> registers_for_stamps(const Patcher& patcher,
                                                          const binary::CodeSection& kernel);

}  // namespace warpglass::instrument
