#pragma once

#include "binary/flow/code_map.h"
#include "binary/flow/flow.h"

namespace warpglass::instrument {

// A kernel's count is two more than the registers that it may use.
constexpr uint32_t kReservedRegisters = 2;

// How far register counts can rise with no fewer blocks on an SM. By section.
struct RegisterBudget {
  uint32_t allocated = 0;  // what a kernel may ask for at its launch
  uint32_t available = 0;  // what every thread has at every instruction: less, after setmaxnreg
  uint32_t untraded = 0;   // what it has until the section's own code gives registers away
};

// For each block, whether a warp may have given registers away by its end.
std::vector<bool> blocks_after_giving(const binary::SectionFlow& flow);

std::map<uint32_t, RegisterBudget> register_budgets(const binary::Cubin& cubin,
                                                    const binary::CodeMap& map,
                                                    const binary::ModuleFlow& flow);

}  // namespace warpglass::instrument
