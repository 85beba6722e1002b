#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <vector>

// A probe on its way from PTX to machine code. Each step becomes one instruction, which all the
// warp's active lanes run, and works on 32-bit words and on conditions.
namespace warpglass::instrument {

struct Term {
  enum class Kind : uint8_t {
    kConstant,  // a condition is 0 or 1
    kValue,     // `number` is an index into Steps::values
    kPrograms,  // the program's register or predicate of that number
  };
  Kind kind = Kind::kConstant;
  uint32_t number = 0;
  uint8_t word = 0;      // of a value that has several
  bool negated = false;  // of a condition

  constexpr Term() = default;
  constexpr Term(uint32_t constant) : number(constant) {}
  constexpr Term(Kind kind, uint32_t number) : kind(kind), number(number) {}

  [[nodiscard]] bool is_constant() const { return kind == Kind::kConstant; }
  // The word that follows, in a pair.
  [[nodiscard]] Term next() const;
  Term operator!() const;
  auto operator<=>(const Term&) const = default;  // NOLINT(modernize-use-nullptr)
};

constexpr Term kAlways{1};
constexpr Term kNever{0};

// The operands are a, b and c. Only b may be a constant other than 0.
enum class Op : uint8_t {
  kMove,  // b
  kAdd,
  kSubtract,     // b - a
  kMultiplyAdd,  // a * b + c
  kWide,         // the same, where c and the result are pairs
  kAnd,
  kOr,
  kXor,
  kShiftLeft,   // the high word of c:a << b
  kShiftRight,  // the low word of c:a >> b
  kPermute,     // the bytes of c:a that the digits of b name; 8 more give a byte's sign
  kSelect,      // a where the condition c holds, and elsewhere b
  kCountBits,   // this and the next two: of b, which is no constant
  kHighestBit,
  kReverseBits,
  kCompare,  // a with b; the detail has the bits of namespace relation
  kBoth,     // conditions a and b
  kDiffer,

  kBallot,          // of the condition a
  kMatch,           // the lanes that have this lane's a; the detail is its words
  kShuffle,         // a of the lane b
  kSpecial,         // the detail is the number of the special register
  kClock,           // the same, for one of 64 bits that changes
  kLaunchConstant,  // the detail is a LaunchFact
  kUniform,         // the program's uniform register, whose number is the detail
  kUniformCondition,
  kInSpace,  // whether the pair a points into the AddressSpace that is the detail
  kSiteNumber,
  kTablesLow,  // the address of the module's tables, as the two words of one value
  kTablesHigh,
  kLoadTable,  // two words, at the pair a plus the detail, past the start of the kernel's own

  kLoad,    // at the pair a; the detail is the number of words
  kStore,   // b
  kReduce,  // the detail is a Reduction
  kAtomicAdd,
  kLoopStart,  // the detail numbers the loop
  kRepeat,     // if the condition a holds, on which all lanes agree
};

namespace relation {
constexpr uint32_t kLess = 1;
constexpr uint32_t kEqual = 2;
constexpr uint32_t kGreater = 4;
constexpr uint32_t kSigned = 8;
}  // namespace relation

enum class AddressSpace : uint8_t { kGlobal = 0, kShared = 2 };
enum class Reduction : uint8_t { kAdd = 0, kMaximum = 2 };
enum class LaunchFact : uint8_t { kBlockDim = 0, kGridDim = 3 };  // plus 0, 1 or 2 for x, y or z

struct Step {
  Op op = Op::kMove;
  Term a, b, c;
  uint32_t detail = 0;
  Term guard = kAlways;
  Term result;  // a constant if there is none

  [[nodiscard]] bool has_effect() const { return op > Op::kLoad; }
  // How many words it reads of a, b and c, and writes.
  [[nodiscard]] std::array<unsigned, 4> words() const;
  auto operator<=>(const Step&) const = default;  // NOLINT(modernize-use-nullptr)
};

struct Steps {
  std::vector<Step> steps;
  std::vector<uint8_t> values;  // the words of each: 1 or 2, or 0 for a condition
};

// The result of a step from kMove to kDiffer, given its operands.
uint64_t evaluate(Op op, uint32_t detail, uint32_t a, uint32_t b, uint64_t c);

}  // namespace warpglass::instrument
