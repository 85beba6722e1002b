#pragma once

#include "binary/flow/flow.h"
#include "binary/sass/instruction.h"

// The GPU does not check whether a register is still being read or written. These find the work
// that a probe could disturb, and make it wait for that.
namespace warpglass::instrument {

// For each instruction, the cycles until all work of fixed latency before it is done.
std::vector<uint8_t> cycles_in_flight(const std::vector<binary::Instruction>& code,
                                      const binary::SectionFlow& flow);

// Those of wgmma, and of instructions that are not known. No probe of the section may touch them.
binary::RegisterSet unwatched_registers(const binary::SectionFlow& flow);

// A mask of those that count asynchronous copies and nothing else, so that they guard no register.
unsigned copy_counters(const std::vector<binary::Instruction>& code,
                       const binary::SectionFlow& flow);

// Of several loads or stores that finish in order, the compiler gives only the last a scoreboard.
// This gives one to all that use one of `touched`, so that a probe between them can wait.
void watch_registers(std::vector<binary::Instruction>& code, const binary::SectionFlow& flow,
                     const binary::RegisterSet& touched);

// Keeps the instructions before `offset` from leaving operands in the reuse cache, where a probe
// would find stale copies of registers that it has changed.
void clear_reuse_before(std::vector<binary::Instruction>& code, const binary::SectionFlow& flow,
                        uint32_t offset);

}  // namespace warpglass::instrument
