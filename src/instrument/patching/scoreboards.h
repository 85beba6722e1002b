#pragma once

#include <vector>

#include "binary/sass/instruction.h"

namespace warpglass::instrument {

unsigned least_used_scoreboard(const std::vector<binary::Instruction>& code, unsigned avoided = 0);
void give_scoreboard(binary::Instruction& instruction, binary::Field which, unsigned scoreboard);

// For probes at calls, returns and exits of code that has not been analysed.
// A probe waits for all scoreboards before it touches a register, but the compiler leaves some work
// without one: a store that nothing follows but EXIT, or a load that a later one is known to
// follow. The probe would then overwrite an operand that is still unread, or save a result that has
// not arrived. This gives the last such instruction of each kind in a basic block a scoreboard.
// That can make other instructions wait longer, but never less.
void add_missing_scoreboards(std::vector<binary::Instruction>& code);

}  // namespace warpglass::instrument
