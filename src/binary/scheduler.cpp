#include "binary/scheduler.h"

#include <algorithm>
#include <bit>

namespace warpglass::binary {
namespace {

using Timing = Effects::Timing;

constexpr unsigned kLongestStall = 15;
constexpr unsigned kIssueCycles = 2;  // also what a scoreboard takes to become visible
constexpr unsigned kJumpCycles = 5;
constexpr unsigned kRegisterLatency = 7;
constexpr unsigned kPredicateLatency = 13;
constexpr unsigned kSlowLatency = 24;

Operands awaited_by(const Effects& effects) {
  return effects.timing == Timing::kBarrier ? ~Operands{0} : effects.reads | effects.writes;
}

}  // namespace

void set_stall(Instruction& instruction, unsigned cycles) {
  // Stalls of 12 and more exist only in the form that lets another warp go first.
  instruction.set(field::kStall, cycles).set(field::kKeepWarp, cycles < 12 ? 1 : 0);
}

unsigned Scheduler::stall_before(Instruction& previous, const Effects& effects) {
  unsigned ready = cycle_;
  for (Operands left = awaited_by(effects); left != 0; left &= left - 1) {
    ready = std::max(ready, ready_at_[std::countr_zero(left)]);
  }
  const auto stall = static_cast<unsigned>(previous.get(field::kStall));
  const unsigned added = std::min(ready - cycle_, kLongestStall - stall);
  if (added > 0) set_stall(previous, stall + added);
  cycle_ += added;
  return ready - cycle_;
}

unsigned Scheduler::take_scoreboard(Scoreboard use) {
  unsigned index = 0;
  while (index + 1 < scoreboards_.size() &&
         (scoreboards_[index].being_read | scoreboards_[index].being_written) != 0) {
    ++index;
  }
  scoreboards_[index].being_read |= use.being_read;
  scoreboards_[index].being_written |= use.being_written;
  return index;
}

void Scheduler::issue(Instruction& next, const Effects& effects) {
  const Operands overwritten = effects.timing == Timing::kBarrier ? ~Operands{0} : effects.writes;
  unsigned wait_mask = 0;
  for (unsigned index = 0; index < scoreboards_.size(); ++index) {
    Scoreboard& board = scoreboards_[index];
    if ((board.being_written & awaited_by(effects)) != 0 || (board.being_read & overwritten) != 0) {
      wait_mask |= 1U << index;
      board = {};
    }
  }

  unsigned write_board = kNoScoreboard;
  unsigned read_board = kNoScoreboard;
  const Operands read_late = effects.reads & ~kAllPredicates;
  if (effects.timing != Timing::kVariable) {
    for (Operands left = effects.writes; left != 0; left &= left - 1) {
      const auto bit = static_cast<unsigned>(std::countr_zero(left));
      const unsigned latency = bit >= kFirstPredicateBit ? kPredicateLatency : kRegisterLatency;
      ready_at_[bit] = cycle_ + (effects.timing == Timing::kSlow ? kSlowLatency : latency);
    }
  } else if (effects.writes != 0) {
    write_board = take_scoreboard({read_late, effects.writes});
  } else if (read_late != 0) {
    read_board = take_scoreboard({read_late, 0});
  }

  const unsigned stall = effects.timing == Timing::kBarrier ? kJumpCycles : kIssueCycles;
  set_stall(next, stall);
  next.set(field::kWaitMask, wait_mask)
      .set(field::kWriteScoreboard, write_board)
      .set(field::kReadScoreboard, read_board);
  cycle_ += stall;
}

}  // namespace warpglass::binary
