#include "binary/sass/instruction.h"

#include <algorithm>
#include <array>

namespace warpglass::binary {
namespace {

// Targets are counted in 4-byte words.
constexpr Field kTarget{34, 48};
constexpr Field kTargetLowByte{16, 8};
constexpr Field kReconvergenceTarget{34, 30};

bool has_relative_target(Instruction instruction) {
  return instruction.is(operation::kBranch) || instruction.is(operation::kCallRelative) ||
         instruction.is(operation::kBranchIndexed) ||
         instruction.is(operation::kSetReconvergence) ||
         (instruction.is(operation::kReturn) && instruction.get(field::kAbsoluteReturn) == 0);
}

}  // namespace

bool has_constant_target(Instruction call) {
  return call.get(field::kOpcode) >> 9 == 4 && call.get(field::kUniformOperand) == 0;
}

std::optional<uint32_t> constant_moved_by(Instruction instruction) {
  const uint64_t opcode = instruction.get(field::kOpcode);
  const bool from_zero = instruction.get(field::kSourceA) == 255;
  if (opcode == 0x802 || (from_zero && (opcode == 0x424 || opcode == 0x431 || opcode == 0x435))) {
    return static_cast<uint32_t>(instruction.get(field::kImmediate));
  }
  return std::nullopt;
}

bool targets_instruction(Instruction instruction) {
  return instruction.is(operation::kBranch) || instruction.is(operation::kSetReconvergence) ||
         (instruction.is(operation::kCallRelative) && has_constant_target(instruction));
}

int64_t relative_target(const Architecture& arch, Instruction instruction) {
  if (instruction.is(operation::kSetReconvergence)) {
    return static_cast<int32_t>(instruction.get(kReconvergenceTarget) << 2);
  }
  int64_t words = static_cast<int64_t>(instruction.get(kTarget) << 16) >> 16;
  if (arch.split_branch_offset) {
    words = words * 256 + static_cast<int64_t>(instruction.get(kTargetLowByte));
  }
  return words * 4;
}

void set_relative_target(const Architecture& arch, Instruction& instruction, int64_t distance) {
  int64_t words = distance >> 2;
  if (instruction.is(operation::kSetReconvergence)) {
    instruction.set(kReconvergenceTarget, static_cast<uint64_t>(words));
    return;
  }
  if (arch.split_branch_offset) {
    instruction.set(kTargetLowByte, static_cast<uint64_t>(words));
    words >>= 8;
  }
  instruction.set(kTarget, static_cast<uint64_t>(words));
}

bool can_move(Instruction instruction) {
  constexpr unsigned kFirstControl = 0x140;
  constexpr unsigned kLastControl = 0x15f;
  // BSYNC, BREAK, YIELD, the three forms of BMOV, and NANOSLEEP.
  constexpr std::array<uint64_t, 7> kAnywhere{0x141, 0x142, 0x146, 0x155, 0x156, 0x157, 0x15d};
  const uint64_t code = instruction.get(field::kOperation);
  if (code < kFirstControl || code > kLastControl) return true;
  // A collective warp sync names the end of its region; the plain one has no target.
  if (code == operation::kWarpSync) return instruction.get({85, 2}) == 0;
  return has_relative_target(instruction) || code == operation::kCallAbsolute ||
         code == operation::kReturn || code == operation::kExit ||
         std::ranges::count(kAnywhere, code) > 0;
}

Instruction moved(const Architecture& arch, Instruction instruction, uint32_t from, uint32_t to) {
  const int64_t shift = int64_t{from} - to;
  if (has_relative_target(instruction)) {
    set_relative_target(arch, instruction, relative_target(arch, instruction) + shift);
  }
  return instruction.set(field::kReuse, 0);  // the next instruction is another one now
}

}  // namespace warpglass::binary
