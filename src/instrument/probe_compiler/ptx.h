#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"

// As much of PTX as NVRTC writes for a probe.
namespace warpglass::instrument {

struct PtxInstruction {
  std::string guard;                // "%p1", "!%p1" or ""
  std::vector<std::string> opcode;  // "mul", "wide", "u32"
  // Each has several parts if it is a vector, "a|b", or an address: its base and any offset.
  std::vector<std::vector<std::string>> operands;
  uint32_t line = 0;  // in the probe's own file

  [[nodiscard]] bool has(std::string_view modifier) const;
};

// It has no branch. Lanes in which `condition` holds go to the block `taken`, and the others to
// `next`.
struct PtxBlock {
  static constexpr size_t kEnd = SIZE_MAX;

  std::vector<PtxInstruction> instructions;
  std::string condition;  // "" if all go to `next`
  size_t taken = kEnd;
  size_t next = kEnd;
};

struct PtxVariable {
  std::string symbol;
  Bytes initial;  // without the zeros at its end
};

struct PtxModule {
  std::vector<PtxVariable> variables;  // the global ones
  // Each block stands before those that it leads to, except at the end of a loop.
  std::map<std::string, std::vector<PtxBlock>> functions;
};

// Lines are those of the first source file. Throws Error for text that is not such PTX.
PtxModule parse_ptx(std::string_view text);

// Puts blocks in the order of PtxModule::functions, and drops those that nothing leads to.
std::vector<PtxBlock> in_flow_order(std::vector<PtxBlock> blocks);

// "-1", "0x1f" or "7U". Throws Error for anything else.
uint64_t ptx_number(std::string_view text);

}  // namespace warpglass::instrument
