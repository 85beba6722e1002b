#include "binary/sass/scheduler.h"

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
constexpr unsigned kSlowLatency = 13;

}  // namespace

void set_stall(Instruction& instruction, unsigned cycles) {
  // Stalls of 12 and more exist only in the form that lets another warp go first.
  instruction.set(field::kStall, cycles).set(field::kKeepWarp, cycles < 12 ? 1 : 0);
}

unsigned Scheduler::stall_before(Instruction& previous, const Effects& effects) {
  unsigned ready = std::max(cycle_, effects.timing == Timing::kBarrier ? all_ready_at_ : 0);
  const auto& ready_at = effects.timing == Timing::kCompare ? ready_to_compare_at_ : ready_at_;
  (effects.reads | effects.writes).for_each([&](unsigned number) {
    ready = std::max(ready, ready_at[number]);
  });
  const auto stall = static_cast<unsigned>(previous.get(field::kStall));
  const unsigned added = std::min(ready - cycle_, kLongestStall - stall);
  if (added > 0) set_stall(previous, stall + added);
  cycle_ += added;
  return ready - cycle_;
}

unsigned Scheduler::take_scoreboard(Scoreboard use) {
  unsigned index = 0;
  for (unsigned left = usable_; left != 0; left &= left - 1) {
    index = std::countr_zero(left);
    if ((scoreboards_[index].being_read | scoreboards_[index].being_written).empty()) break;
  }
  scoreboards_[index].being_read |= use.being_read;
  scoreboards_[index].being_written |= use.being_written;
  return index;
}

bool Scheduler::has_pending_work() const {
  return std::ranges::any_of(scoreboards_, [](const Scoreboard& board) {
    return !(board.being_read | board.being_written).empty();
  });
}

void Scheduler::issue(Instruction& next, const Effects& effects) {
  const RegisterSet overwritten =
      effects.timing == Timing::kBarrier ? RegisterSet::all() : effects.writes;
  const RegisterSet awaited = overwritten | effects.reads;
  unsigned wait_mask = 0;
  for (unsigned index = 0; index < scoreboards_.size(); ++index) {
    Scoreboard& board = scoreboards_[index];
    if (board.being_written.meets(awaited) || board.being_read.meets(overwritten)) {
      wait_mask |= 1U << index;
      board = {};
    }
  }

  unsigned write_board = kNoScoreboard;
  unsigned read_board = kNoScoreboard;
  const RegisterSet read_late = effects.reads - kPredicates;
  if (effects.timing != Timing::kVariable) {
    effects.writes.for_each([&](unsigned number) {
      const unsigned latency = kGeneralRegisters.has(number) ? kRegisterLatency : kPredicateLatency;
      ready_at_[number] = cycle_ + (effects.timing == Timing::kSlow ? kSlowLatency : latency);
      ready_to_compare_at_[number] =
          effects.timing == Timing::kCompare ? cycle_ + kRegisterLatency : ready_at_[number];
      all_ready_at_ = std::max(all_ready_at_, ready_at_[number]);
    });
  } else if (!effects.writes.empty()) {
    write_board = take_scoreboard({read_late, effects.writes});
  } else if (!read_late.empty()) {
    read_board = take_scoreboard({read_late, {}});
  }

  const unsigned stall = effects.timing == Timing::kBarrier   ? kJumpCycles
                         : effects.timing == Timing::kUniform ? 1
                                                              : kIssueCycles;
  set_stall(next, stall);
  next.set(field::kWaitMask, wait_mask)
      .set(field::kWriteScoreboard, write_board)
      .set(field::kReadScoreboard, read_board);
  cycle_ += stall;
}

}  // namespace warpglass::binary
