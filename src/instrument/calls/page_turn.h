#pragma once

#include "binary/sass/assembler.h"

namespace warpglass::instrument {

// Turning a page changes these too.
constexpr binary::Register kFirstForTurning{12};
constexpr unsigned kPairsForTurning = 5;
constexpr binary::Register kOldCursor = kFirstForTurning + 9;

struct TurnRegisters {
  binary::Register stream;  // a pair, which is kept
  binary::Register record;  // four, of which the first two have the time at which the turn began
  binary::Predicate leader;
  binary::Predicate flag;
};

// Gives a stream its next page, and waits if there is none. kOldCursor has the cursor's low word.
// Afterwards the Stream in memory is up to date. One lane does the work, but every jump is taken by
// all active lanes or by none, and it never yields, so the warp converges as it would have.
void emit_page_turn(binary::Assembler& code, const TurnRegisters& own);

// Spins until `nanoseconds` have passed. It changes the four registers `clock`, and `flag`.
void emit_pause(binary::Assembler& code, binary::Value nanoseconds, binary::Register clock,
                binary::Predicate flag);

// Jumps with all active lanes if `flag` holds in any, and changes it.
void jump_if_any(binary::Assembler& code, binary::Predicate flag, binary::Assembler::Label target);

}  // namespace warpglass::instrument
