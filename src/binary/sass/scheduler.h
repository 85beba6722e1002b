#pragma once

#include <array>
#include <vector>

#include "binary/sass/instruction.h"
#include "binary/sass/register_set.h"

namespace warpglass::binary {

struct Effects {
  enum class Timing {
    kFixed,     // arithmetic: its result is ready after a known number of cycles
    kCompare,   // an unguarded comparison or selection, which gets another's predicate early
    kSlow,      // the same, but later
    kUniform,   // to a uniform register, on a path that takes an instruction in each cycle
    kVariable,  // memory and special registers: only a scoreboard tells
    kBarrier,   // a jump, or foreign code: all earlier work is finished first
  };
  RegisterSet reads;
  RegisterSet writes;
  Timing timing = Timing::kFixed;
};

// The GPU does not check dependences between instructions: each one must say how long to stall and
// which scoreboards to wait for. This fills that in, with latencies that suit every supported GPU.
// Because jumps finish all earlier work, code that is right in a straight line is right at labels.
class Scheduler {
 public:
  // A mask of the scoreboards that it may take.
  void use_only(unsigned scoreboards) { usable_ = scoreboards; }

  // Lengthens the stall of `previous` as far as the next instruction needs. Returns the cycles that
  // are still missing, which the caller must fill.
  unsigned stall_before(Instruction& previous, const Effects& effects);
  // Sets the control bits of `next`.
  void issue(Instruction& next, const Effects& effects);
  // Whether a scoreboard counts work that nothing has awaited yet.
  [[nodiscard]] bool has_pending_work() const;

 private:
  struct Scoreboard {
    RegisterSet being_read;
    RegisterSet being_written;
  };
  unsigned take_scoreboard(Scoreboard use);

  std::array<Scoreboard, 6> scoreboards_{};
  unsigned usable_ = kAllScoreboards;
  std::array<unsigned, RegisterSet::kEnd> ready_at_{};
  std::array<unsigned, RegisterSet::kEnd> ready_to_compare_at_{};
  unsigned all_ready_at_ = 0;
  unsigned cycle_ = 0;
};

void set_stall(Instruction& instruction, unsigned cycles);

}  // namespace warpglass::binary
