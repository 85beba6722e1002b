#include "instrument/patching/safety.h"

#include <algorithm>

#include "base/error.h"
#include "binary/sass/assembler.h"

namespace warpglass::instrument {
namespace {

using binary::Instruction;
namespace field = binary::field;

bool loads_stack_pointer(const binary::Architecture& arch, Instruction instruction) {
  const uint64_t opcode = instruction.get(field::kOpcode);
  const bool copies_constant = opcode == 0xa02 || opcode == 0x624 || opcode == 0xb82;
  return copies_constant && instruction.get(field::kGuard) == binary::kTrue.code &&
         instruction.get(field::kDestination) == binary::kStackPointer.number &&
         instruction.get(field::kConstantBank) == 0 &&
         instruction.get(field::kConstantOffset) == arch.constants.stack_top;
}

}  // namespace

std::string why_entry_is_unsafe(const binary::Architecture& arch,
                                const binary::CodeSection& kernel) {
  const auto is_load = [&](Instruction each) { return loads_stack_pointer(arch, each); };
  if (!is_load(kernel.at(kernel.entry)) ||
      std::ranges::count_if(kernel.instructions, is_load) > 1) {
    return "it does not set up its stack as the CUDA compiler does";
  }
  return "";
}

std::string why_sites_are_unsafe(const binary::CodeSection& section) {
  for (const Site& site : section.sites) {
    if (site.kind == SiteKind::kKernelEntry || site.kind == SiteKind::kFunctionEntry) continue;
    const Instruction instruction = section.at(site.offset);
    const bool is_call = site.kind != SiteKind::kReturn && site.kind != SiteKind::kExit;
    if (!is_call && instruction.get(field::kUniformOperand) != 0) {
      return fmt::format("the instruction at {:#x} has an unknown form", site.offset);
    }
  }
  return "";
}

}  // namespace warpglass::instrument
