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

// Before each of the instructions at `offsets`, and its own waits. Nothing is known of the work
// that is under way at `function_starts`, or after a call.
std::map<uint32_t, PendingWork> pending_work(const std::vector<binary::Instruction>& code,
                                             const binary::SectionFlow& flow,
                                             const std::set<uint32_t>& function_starts,
                                             const std::set<uint32_t>& offsets);

}  // namespace warpglass::instrument
