#pragma once

#include "instrument/patching/section_patch.h"

namespace warpglass::instrument {

// Points absolute calls and return addresses at the new places of their targets, where it is sure
// of them. The others take one more branch. `placements` is by section, and `map` is of the old
// code.
void shorten_calls_and_returns(binary::Cubin& cubin, const binary::CodeMap& map,
                               const std::map<uint32_t, Placement>& placements);

}  // namespace warpglass::instrument
