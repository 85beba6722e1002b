#pragma once

#include <array>
#include <vector>

#include "binary/instruction.h"

namespace warpglass::binary {

// Registers R0 to R23 and predicates P0 to P6, one bit each: all that probes may touch.
using Operands = uint32_t;
constexpr unsigned kFirstPredicateBit = 24;
constexpr Operands kAllPredicates = Operands{0x7f} << kFirstPredicateBit;

struct Effects {
  enum class Timing {
    kFixed,     // arithmetic: its result is ready after a known number of cycles
    kSlow,      // the same, but later
    kVariable,  // memory and special registers: only a scoreboard tells
    kBarrier,   // a jump, or foreign code: all earlier work is finished first
  };
  Operands reads = 0;
  Operands writes = 0;
  Timing timing = Timing::kFixed;
};

// The GPU does not check dependences between instructions: each one must say how long to stall and
// which scoreboards to wait for. This fills that in, with latencies that suit every supported GPU.
// Because jumps finish all earlier work, code that is right in a straight line is right at labels.
class Scheduler {
 public:
  // Lengthens the stall of `previous` as far as the next instruction needs. Returns the cycles that
  // are still missing, which the caller must fill.
  unsigned stall_before(Instruction& previous, const Effects& effects);
  // Sets the control bits of `next`.
  void issue(Instruction& next, const Effects& effects);

 private:
  struct Scoreboard {
    Operands being_read = 0;
    Operands being_written = 0;
  };
  unsigned take_scoreboard(Scoreboard use);

  std::array<Scoreboard, 6> scoreboards_{};
  std::array<unsigned, 32> ready_at_{};
  unsigned cycle_ = 0;
};

void set_stall(Instruction& instruction, unsigned cycles);

}  // namespace warpglass::binary
