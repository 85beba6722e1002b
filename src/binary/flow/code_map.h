#pragma once

#include <set>
#include <vector>

#include "base/site_table.h"
#include "binary/elf/cubin.h"
#include "binary/sass/instruction.h"

namespace warpglass::binary {

// A section of code: one kernel with its private copies of functions, or one shared function.
struct CodeSection {
  uint32_t index = 0;
  uint32_t first_function = 0;  // the one at offset 0
  bool is_kernel = false;
  std::vector<Instruction> instructions;
  // By offset. Where several share one, they stand in the order in which a thread passes them.
  std::vector<Site> sites;
  // Where a kernel loads its stack pointer. Only on sm_87 does other code come first.
  uint32_t entry = 0;

  [[nodiscard]] Instruction at(uint32_t offset) const {
    return instructions.at(offset / kInstructionBytes);
  }
};

struct CodeMap {
  std::vector<Function> functions;
  std::vector<CodeSection> sections;
  std::set<uint32_t> pointed_to;  // the functions that an indirect call may reach

  [[nodiscard]] bool has_shared_functions() const;
  // Separately compiled code can call, or be called by, another module's through a pointer.
  [[nodiscard]] bool may_share_with_other_modules() const;
};

// printf, assert, and the slow paths of division and its like.
bool is_seldom_called(const Function& callee);

// It has no symbol, and is only taken for a function because of the way in which it is called.
bool is_unnamed(const Function& function);

// Finds a linked cubin's functions and the places at which threads enter and leave them.
CodeMap map_code(const Cubin& cubin);

}  // namespace warpglass::binary
