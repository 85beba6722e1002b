#include "instrument/probe_compiler/steps.h"

#include <bit>

namespace warpglass::instrument {

Term Term::next() const {
  Term later = *this;
  if (kind == Kind::kValue) ++later.word;
  if (kind == Kind::kPrograms) ++later.number;
  return later;
}

Term Term::operator!() const {
  if (is_constant()) return number == 0 ? kAlways : kNever;
  Term opposite = *this;
  opposite.negated = !negated;
  return opposite;
}

std::array<unsigned, 4> Step::words() const {
  switch (op) {
    case Op::kWide:
      return {1, 1, 2, 2};
    case Op::kMatch:
      return {detail, 1, 1, 1};
    case Op::kClock:
      return {1, 1, 1, 2};
    case Op::kInSpace:
      return {2, 1, 1, 1};
    case Op::kLoadTable:
      return {2, 1, 1, 2};
    case Op::kLoad:
      return {2, 1, 1, detail};
    case Op::kStore:
      return {2, detail, 1, 1};
    case Op::kReduce:
    case Op::kAtomicAdd:
      return {2, 2, 1, 2};
    default:
      return {1, 1, 1, 1};
  }
}

uint64_t evaluate(Op op, uint32_t detail, uint32_t a, uint32_t b, uint64_t c) {
  const uint64_t joined = c << 32 | a;
  switch (op) {
    case Op::kAdd:
      return a + b;
    case Op::kSubtract:
      return b - a;
    case Op::kMultiplyAdd:
      return static_cast<uint32_t>(uint64_t{a} * b + c);
    case Op::kWide:
      return uint64_t{a} * b + c;
    case Op::kAnd:
    case Op::kBoth:
      return a & b;
    case Op::kOr:
      return a | b;
    case Op::kXor:
    case Op::kDiffer:
      return a ^ b;
    case Op::kShiftLeft:
      return b < 64 ? joined << b >> 32 : 0;
    case Op::kShiftRight:
      return b < 64 ? static_cast<uint32_t>(joined >> b) : 0;
    case Op::kPermute: {
      uint32_t bytes = 0;
      for (unsigned i = 0; i < 4; ++i) {
        const uint32_t digit = b >> 4 * i;
        const auto byte = static_cast<uint8_t>(joined >> 8 * (digit & 7));
        bytes |= ((digit & 8) != 0 ? byte / 128 * 255U : byte) << 8 * i;
      }
      return bytes;
    }
    case Op::kSelect:
      return c != 0 ? a : b;
    case Op::kCountBits:
      return std::popcount(b);
    case Op::kHighestBit:
      return static_cast<uint32_t>(31 - std::countl_zero(b));
    case Op::kReverseBits: {
      uint32_t reversed = 0;
      for (unsigned bit = 0; bit < 32; ++bit) reversed = reversed << 1 | (b >> bit & 1);
      return reversed;
    }
    case Op::kCompare: {
      const uint32_t flip = (detail & relation::kSigned) != 0 ? 1U << 31 : 0;
      const uint32_t unequal = (a ^ flip) < (b ^ flip) ? relation::kLess : relation::kGreater;
      return (detail & (a == b ? relation::kEqual : unequal)) != 0 ? 1 : 0;
    }
    default:
      return b;
  }
}

}  // namespace warpglass::instrument
