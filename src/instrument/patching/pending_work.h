#pragma once

#include <array>
#include <set>

#include "binary/flow/flow.h"
#include "binary/sass/instruction.h"

namespace warpglass::instrument {

// The work of the program's that its scoreboards may be counting at some instruction.
struct PendingWork {
  unsigned busy = 0;                             // a mask of scoreboards
  std::array<binary::RegisterSet, 6> guarded{};  // by scoreboard

  // A mask of the scoreboards to await before any of these registers is read or written.
  [[nodiscard]] unsigned guarding(const binary::RegisterSet& registers) const;
  // Returns whether that added anything.
  bool add(const PendingWork& other);

  static PendingWork unknown();
};

// Where threads come into a section's functions, and back from their callees. These are offsets.
struct FunctionEdges {
  std::set<uint32_t> starts;
  std::set<uint32_t> calls_of_settled;  // whose callees get settle_edges() too
};

// Makes the `scoreboards` be awaited at each return, at the start of each function, and after each
// other call, unless a branch leads there too. The compiler leaves little under way at those
// places, so that costs next to nothing, and then one function's work says nothing about another's.
void settle_edges(std::vector<binary::Instruction>& code, const binary::SectionFlow& flow,
                  const FunctionEdges& edges, unsigned scoreboards);

// Before each of the instructions at `offsets`, and its own waits.
std::map<uint32_t, PendingWork> pending_work(const std::vector<binary::Instruction>& code,
                                             const binary::SectionFlow& flow,
                                             const FunctionEdges& edges,
                                             const std::set<uint32_t>& offsets);

}  // namespace warpglass::instrument
