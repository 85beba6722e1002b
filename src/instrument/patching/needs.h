#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "binary/sass/assembler.h"

namespace warpglass::instrument {

// What a probe wants. It may change all that it gets: the program's values are kept elsewhere.
struct ProbeNeeds {
  std::vector<uint8_t> groups;  // runs of 1, 2 or 4 registers, aligned: any will do, so it is cheap
  unsigned predicates = 0;      // any will do; never the instruction's own guard
  binary::RegisterSet fixed;    // these very registers (never R1) and predicates
  // The program's registers that it reads, of any file. They must be among the instruction's own
  // reads. Unless they are also `fixed`, they stay where they are.
  binary::RegisterSet reads;
  binary::RegisterSet borrowed;  // registers that it saves and restores by itself, if at all
  uint32_t stack_bytes = 0;      // of its own, below ProbeSite::stack_offset
  // It lets the program's loads and stores run on, unless they use a register that it gets or
  // reads. Before it touches a `borrowed` one, it awaits ProbeSite::scoreboards.
  bool overlaps_program = false;
  bool reads_predicates = true;  // of the program's, such as the instruction's guard
};

// Probes use R0 to R21, and the hardware keeps two more. Up to 32 never limit occupancy.
constexpr uint32_t kProbeRegisters = 24;
// The lowest that a probe changes where the code has not been analysed.
constexpr uint32_t kFirstBlindRegister = 4;

enum class Hazard : uint8_t {
  kNotAnalysed,        // nvdisasm did not explain the function
  kNoStack,            // the kernel does not set up its stack as the CUDA compiler does
  kFixedInPlace,       // the instruction depends on its address
  kInCollective,       // between WARPSYNC.COLLECTIVE and its end
  kRegistersInFlight,  // what the probe wants belongs to work that no scoreboard watches
  kTooFewRegisters,    // the kernel has fewer than the probe wants, and more would cost occupancy
};
// "the instruction depends on its address"
std::string_view describe(Hazard hazard);

// A probe's view of its place. When its code starts, all of the program's work on its registers and
// operands is finished, and every register still has the program's value.
// All active lanes run it, whatever the instruction's guard.
//
// The code must leave the warp as it found it: no jump that splits the active lanes, no yield, no
// barrier, and no write to a uniform register or convergence barrier that the program uses.
struct ProbeSite {
  binary::Assembler& code;
  std::vector<binary::Register> groups;  // the first register of each, as in ProbeNeeds
  std::vector<binary::Predicate> predicates;
  int32_t stack_offset = 0;  // from R1; a multiple of 16, and not above 0
  uint32_t start = 0;        // the offset of the code that saves the program's registers
  unsigned scoreboards = 0;  // a mask of all that may guard a register

  // Gets the program's value of one of ProbeNeeds::reads, even after the probe has overwritten it.
  std::function<void(binary::Register into, binary::Register programs)> fetch;
  // Has the latest instruction's constant set to half of a symbol's address; see
  // binary/elf/cubin.h.
  std::function<void(uint32_t type, uint32_t symbol, int64_t addend)> relocate_latest;
  // For code that seldom runs, which is written after all other code and must jump back.
  std::function<void(std::function<void()>)> out_of_line;
};

}  // namespace warpglass::instrument
