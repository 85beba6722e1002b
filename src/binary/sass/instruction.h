#pragma once

#include <cstdint>
#include <optional>

#include "base/bytes.h"
#include "binary/architecture.h"

namespace warpglass::binary {

constexpr uint32_t kInstructionBytes = 16;
constexpr unsigned kNoScoreboard = 7;
constexpr unsigned kAllScoreboards = 0x3f;

struct Field {
  unsigned first_bit;
  unsigned width;
};

namespace field {
constexpr Field kOperation{0, 9};
constexpr Field kOpcode{0, 12};  // the operation and the form of its operands
constexpr Field kGuard{12, 4};
constexpr Field kDestination{16, 8};
constexpr Field kSourceA{24, 8};
constexpr Field kImmediate{32, 32};
constexpr Field kConstantOffset{38, 16};
constexpr Field kConstantBank{54, 5};
constexpr Field kAbsoluteReturn{85, 1};
constexpr Field kSecondGuard{87, 4};  // of a branch, call, return or exit
constexpr Field kUniformOperand{91, 1};
constexpr Field kStall{105, 4};
constexpr Field kKeepWarp{109, 1};
constexpr Field kWriteScoreboard{110, 3};
constexpr Field kReadScoreboard{113, 3};
constexpr Field kWaitMask{116, 6};
constexpr Field kReuse{122, 4};
}  // namespace field

// Values of field::kOperation.
namespace operation {
constexpr unsigned kMove = 0x002;
constexpr unsigned kMultiplyAdd = 0x024;
constexpr unsigned kCallAbsolute = 0x143;
constexpr unsigned kCallRelative = 0x144;
constexpr unsigned kSetReconvergence = 0x145;
constexpr unsigned kBranch = 0x147;
constexpr unsigned kWarpSync = 0x148;
constexpr unsigned kBranchIndexed = 0x149;
constexpr unsigned kWarpgroup = 0x1c5;
constexpr unsigned kExit = 0x14d;
constexpr unsigned kReturn = 0x150;
constexpr unsigned kLoadConstant = 0x182;
}  // namespace operation

// One 128-bit SASS instruction, as in every GPU since Volta.
struct Instruction {
  uint64_t low = 0;
  uint64_t high = 0;

  [[nodiscard]] uint64_t get(Field field) const {
    return static_cast<uint64_t>(bits() >> field.first_bit & mask(field));
  }

  Instruction& set(Field field, uint64_t value) {
    const Bits cleared = bits() & ~(mask(field) << field.first_bit);
    const Bits result = cleared | (value & mask(field)) << field.first_bit;
    low = static_cast<uint64_t>(result);
    high = static_cast<uint64_t>(result >> 64);
    return *this;
  }

  [[nodiscard]] bool is(unsigned operation) const { return get(field::kOperation) == operation; }
  bool operator==(const Instruction&) const = default;

 private:
  using Bits = __uint128_t;
  [[nodiscard]] Bits bits() const { return Bits{high} << 64 | low; }
  static Bits mask(Field field) { return (Bits{1} << field.width) - 1; }
};

inline ByteView bytes_of(const std::vector<Instruction>& code) {
  return {reinterpret_cast<const uint8_t*>(code.data()), code.size() * kInstructionBytes};
}

// Enough of an architecture to read branches, for any GPU since Volta, traceable or not.
constexpr Architecture branch_encoding(uint32_t sm) {
  return {.sm = sm, .split_branch_offset = sm >= 90};
}

// False for a call through a register.
bool has_constant_target(Instruction call);

// The constant, if this only puts one in a register. The compiler has three ways to do that.
std::optional<uint32_t> constant_moved_by(Instruction instruction);

// Whether its relative target is an instruction, and not the base to which a register is added.
bool targets_instruction(Instruction instruction);

// The distance in bytes from the next instruction to the target of a relative jump, call or return,
// or of a BSSY.
int64_t relative_target(const Architecture& arch, Instruction instruction);
void set_relative_target(const Architecture& arch, Instruction& instruction, int64_t distance);

// False for the few instructions whose meaning depends on their place in a way that moved() cannot
// make up for.
bool can_move(Instruction instruction);

// The instruction that does at `to` what this one does at `from`.
Instruction moved(const Architecture& arch, Instruction instruction, uint32_t from, uint32_t to);

}  // namespace warpglass::binary
