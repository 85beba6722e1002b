#include "instrument/safety.h"

#include <algorithm>
#include <bitset>

#include "base/error.h"
#include "binary/assembler.h"
#include "instrument/channel_layout.h"

namespace warpglass::instrument {
namespace {

using binary::Instruction;
using binary::kInstructionBytes;
namespace field = binary::field;
namespace operation = binary::operation;

constexpr uint32_t kLongestBlockBytes = 256 * kInstructionBytes;

enum Queue : uint8_t { kNone, kMath, kShared, kGeneric, kGlobal, kLocal, kConstant, kSpecial };

// Operations in one queue write their registers in order, at a time that only a scoreboard tells.
Queue queue_of(Instruction instruction) {
  const uint64_t code = instruction.get(field::kOperation);
  if (code >= 0x100 && code <= 0x113) return kMath;  // conversions, bit counts, transcendentals
  switch (code) {
    case 0x03b:  // LDSM
    case 0x184:  // LDS
    case 0x189:  // SHFL
      return kShared;
    case 0x180:
      return kGeneric;
    case 0x181:
      return kGlobal;
    case 0x183:
      return kLocal;
    case operation::kLoadConstant:
      return kConstant;
    case 0x119:
      return kSpecial;
    default:
      return kNone;
  }
}

bool loads_stack_pointer(const binary::Architecture& arch, Instruction instruction) {
  const uint64_t opcode = instruction.get(field::kOpcode);
  const bool copies_constant = opcode == 0xa02 || opcode == 0x624 || opcode == 0xb82;
  return copies_constant && instruction.get(field::kGuard) == binary::kTrue.code &&
         instruction.get(field::kDestination) == binary::kStackPointer.number &&
         instruction.get(field::kConstantBank) == 0 &&
         instruction.get(field::kConstantOffset) == arch.constants.stack_top;
}

// Of several loads that finish in order, the compiler may give only the last a scoreboard. Between
// them a probe could save a register too early, and later put the stale value back.
bool has_load_in_flight(const CodeSection& section, uint32_t site) {
  std::bitset<8> awaited(1U << kNone);
  for (uint32_t at = site; at > 0 && site - at < kLongestBlockBytes;) {
    at -= kInstructionBytes;
    const Instruction earlier = section.at(at);
    const Queue queue = queue_of(earlier);
    if (earlier.get(field::kWriteScoreboard) != binary::kNoScoreboard) awaited.set(queue);
    if (!awaited[queue] && earlier.get(field::kDestination) < kProbeRegisters) return true;
  }
  return false;
}

}  // namespace

std::string why_entry_is_unsafe(const binary::Architecture& arch, const CodeSection& kernel) {
  const auto is_load = [&](Instruction each) { return loads_stack_pointer(arch, each); };
  if (!is_load(kernel.at(0)) || std::ranges::count_if(kernel.instructions, is_load) > 1) {
    return "it does not set up its stack as the CUDA compiler does";
  }
  return "";
}

std::string why_sites_are_unsafe(const CodeSection& section) {
  for (const Site& site : section.sites) {
    if (site.kind == SiteKind::kKernelEntry || site.kind == SiteKind::kFunctionEntry) continue;
    const Instruction instruction = section.at(site.offset);
    const bool is_call = site.kind != SiteKind::kReturn && site.kind != SiteKind::kExit;
    if (!is_call && instruction.get(field::kUniformOperand) != 0) {
      return fmt::format("the instruction at {:#x} has an unknown form", site.offset);
    }
    if (has_load_in_flight(section, site.offset)) {
      return fmt::format("a load may be unfinished at {:#x}, where a probe must save registers",
                         site.offset);
    }
  }
  return "";
}

}  // namespace warpglass::instrument
