#pragma once

#include <functional>
#include <set>

#include "binary/flow/code_map.h"
#include "binary/sass/assembler.h"

namespace warpglass::instrument {

// Where a section's code with probes starts, once it is paired with the original.
uint32_t twin_start(const binary::CodeSection& section);

// Code in place of a section's first instruction. It ends in `resume_original`, or jumps to the
// twin.
struct Gate {
  const binary::CodeSection& section;
  binary::Assembler& code;
  std::function<void(uint32_t type, uint32_t symbol)> relocate_latest;
  std::function<void()> resume_original;
};

// Gives each of these sections in `probed` its original code back, followed by its twin: the code
// with probes. Calls stay on their own side. Each kernel gets a gate, and so does a function that a
// pointer may lead to. `map` is that of `original`.
void pair_with_original(const binary::Cubin& original, const binary::CodeMap& map,
                        const std::set<uint32_t>& sections,
                        const std::function<void(const Gate&)>& write_gate, binary::Cubin& probed);

}  // namespace warpglass::instrument
