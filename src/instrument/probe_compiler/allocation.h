#pragma once

#include "instrument/probe_compiler/steps.h"

namespace warpglass::instrument {

// So many registers are below those of wgmma, and in every kernel.
constexpr unsigned kMostProbeRegisters = 20;
// The guard of the probed instruction keeps the seventh.
constexpr unsigned kMostProbePredicates = 6;

// Steps, and the registers that they need. The places where they run may each give others.
struct AllocatedSteps {
  struct Home {
    uint8_t group = 0;  // or the index of a predicate
    uint8_t word = 0;
  };

  Steps code;
  std::vector<Home> homes;      // by value
  std::vector<uint8_t> groups;  // the size of each: a register, or an aligned pair
  unsigned predicates = 0;
};

// Throws Error if they need too many.
AllocatedSteps allocate_registers(Steps code);

}  // namespace warpglass::instrument
