#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "binary/elf/cubin.h"
#include "binary/sass/register_set.h"

// What each instruction reads and writes, and where threads go next, as nvdisasm tells it.
namespace warpglass::binary {

// How threads leave an instruction, unless its guard is false.
enum class Transfer : uint8_t {
  kNone,
  kBranch,          // to targets[0]
  kIndirectBranch,  // to one of the targets
  kCall,  // to targets[0], if that is in this section. One that is no Site may never return
  kReturn,
  kExit,
};

struct Operation {
  std::string sass;  // "@!P0 LDG.E.64 R2, desc[UR4][R6.64+0x10]"; targets are section offsets
  // With the guard, and all words of wide operands. A call has only those that it names.
  RegisterSet reads;
  RegisterSet writes;
  std::vector<uint32_t> targets;  // offsets in the section
  Transfer transfer = Transfer::kNone;
  bool falls_through = true;  // threads may go on with the next instruction; true of a call
  bool guarded = false;       // if so, old values may outlive its writes
  bool understood = true;     // if not, it may read and write anything, or lead anywhere

  [[nodiscard]] std::string_view opcode() const;    // "LDG.E.64"
  [[nodiscard]] std::string_view mnemonic() const;  // "LDG"
  [[nodiscard]] std::string_view operands() const;  // "R2, desc[UR4][R6.64+0x10]"
};

// Threads enter only at the first instruction and leave only after the last. A call ends a block.
struct BasicBlock {
  uint32_t begin = 0;  // offsets in the section
  uint32_t end = 0;
  std::vector<uint32_t> successors;  // indices of blocks; a call's is the block after it
  std::vector<uint32_t> predecessors;
  bool reachable = false;  // the padding after a function is not
};

struct SectionFlow {
  std::vector<Operation> operations;  // one for each instruction
  std::vector<BasicBlock> blocks;     // by offset, without gaps

  [[nodiscard]] const Operation& at(uint32_t offset) const { return operations.at(offset / 16); }
  [[nodiscard]] uint32_t block_at(uint32_t offset) const;
};

// By the index of the section.
using ModuleFlow = std::map<uint32_t, SectionFlow>;

// Runs nvdisasm on these code sections of the cubin `bytes`, unless the user's cache has its
// answer. A section that it cannot analyse is left out. Throws Error, with the way out, if there is
// no nvdisasm or it fails on all of them.
ModuleFlow read_flow(ByteView bytes, const std::vector<uint32_t>& sections);

}  // namespace warpglass::binary
