#pragma once

#include <optional>

#include "instrument/patching/twin_code.h"

namespace warpglass::instrument {

// Where a section's gate finds out whether the probes are attached: a word in this variable.
struct GateFlags {
  uint32_t symbol = 0;
  std::map<uint32_t, uint32_t> offsets;  // by section
  // A constant that is 0 while all of them are. It is quicker to read.
  std::optional<uint32_t> any_attached;
};

// What a function's gate saves.
constexpr uint32_t kGateStackBytes = 16;

// Leads to the twin while the section's flag is set.
void write_flag_gate(const Gate& gate, const GateFlags& flags);

}  // namespace warpglass::instrument
