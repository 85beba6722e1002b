#include "instrument/probe_compiler/wide_arithmetic.h"

#include <bit>

namespace warpglass::instrument {

Wide WideArithmetic::sign_of(Wide number) {
  const Term sign =
      steps_.compute(Op::kSubtract, steps_.compute(Op::kShiftRight, number.high, 31), 0);
  return {sign, sign};
}

Wide WideArithmetic::negate_if(Wide sign, Wide number) {
  return subtract(bitwise(Op::kXor, number, sign), sign);
}

Wide WideArithmetic::extend(Wide number, unsigned bits, bool is_signed) {
  if (bits == 64) return number;
  Term low = number.low;
  if (bits < 32) {
    const uint32_t sign_bit = is_signed ? 1U << (bits - 1) : 0;
    low = steps_.compute(Op::kAnd, low, (1U << bits) - 1);
    low = steps_.compute(Op::kAdd, steps_.compute(Op::kXor, low, sign_bit), 0 - sign_bit);
  }
  return {low, is_signed ? sign_of({0, low}).low : 0};
}

Wide WideArithmetic::bitwise(Op op, Wide a, Wide b) {
  return {steps_.compute(op, a.low, b.low), steps_.compute(op, a.high, b.high)};
}

Wide WideArithmetic::select(Term condition, Wide then, Wide otherwise) {
  return {steps_.select(condition, then.low, otherwise.low),
          steps_.select(condition, then.high, otherwise.high)};
}

Wide WideArithmetic::add(Wide a, Wide b) {
  if (a.high.is_constant() && !b.high.is_constant()) std::swap(a, b);
  const Wide sum = steps_.wide(b.low, 1, a);
  return {sum.low, steps_.compute(Op::kAdd, sum.high, b.high)};
}

Wide WideArithmetic::subtract(Wide a, Wide b) {
  const Term borrow = steps_.select(steps_.compare(a.low, relation::kLess, b.low), UINT32_MAX, 0);
  return {steps_.compute(Op::kSubtract, b.low, a.low),
          steps_.compute(Op::kAdd, steps_.compute(Op::kSubtract, b.high, a.high), borrow)};
}

Wide WideArithmetic::multiply(Wide a, Wide b) {
  const Wide product = steps_.wide(a.low, b.low, {});
  const Term high = steps_.compute(Op::kMultiplyAdd, a.low, b.high, product.high);
  return {product.low, steps_.compute(Op::kMultiplyAdd, a.high, b.low, high)};
}

Wide WideArithmetic::multiply_high(Wide a, Wide b, bool is_signed) {
  const Wide first = steps_.wide(a.high, b.low, {steps_.wide(a.low, b.low, {}).high, 0});
  const Wide second = steps_.wide(a.low, b.high, {first.low, 0});
  const Wide high = add(steps_.wide(a.high, b.high, {first.high, 0}), {second.high, 0});
  if (!is_signed) return high;
  const Wide corrected = subtract(high, bitwise(Op::kAnd, sign_of(a), b));
  return subtract(corrected, bitwise(Op::kAnd, sign_of(b), a));
}

Wide WideArithmetic::shift_left(Wide number, Term bits) {
  return {steps_.compute(Op::kShiftLeft, 0, bits, number.low),
          steps_.compute(Op::kShiftLeft, number.low, bits, number.high)};
}

Wide WideArithmetic::shift_right(Wide number, Term bits, bool is_signed) {
  const Wide sign = is_signed ? sign_of(number) : Wide{};
  const Wide plain = bitwise(Op::kXor, number, sign);
  return bitwise(Op::kXor,
                 {steps_.compute(Op::kShiftRight, plain.low, bits, plain.high),
                  steps_.compute(Op::kShiftRight, plain.high, bits)},
                 sign);
}

Term WideArithmetic::compare(Wide a, uint32_t relations, Wide b) {
  const Term by_high = steps_.compare(a.high, relations & ~relation::kEqual, b.high);
  const Term tie = steps_.compare(a.high, relation::kEqual, b.high);
  const Term by_low =
      steps_.both(tie, steps_.compare(a.low, relations & ~relation::kSigned, b.low));
  return relations % relation::kSigned == relation::kEqual ? by_low
                                                           : steps_.either(by_high, by_low);
}

Term WideArithmetic::highest_bit(Wide number) {
  const Term in_high =
      steps_.compute(Op::kAdd, steps_.compute(Op::kHighestBit, 0, number.high), 32);
  return steps_.select(steps_.compare(number.high, relation::kEqual, 0),
                       steps_.compute(Op::kHighestBit, 0, number.low), in_high);
}

// Long division, a bit at a time. The quotient's bits enter where the dividend's have left.
WideArithmetic::Division WideArithmetic::divide_unsigned(Wide a, Wide b, unsigned bits) {
  if (const auto divisor = b.constant(); divisor && std::has_single_bit(*divisor)) {
    return {shift_right(a, static_cast<uint32_t>(std::countr_zero(*divisor)), false),
            bitwise(Op::kAnd, a, Wide::of(*divisor - 1))};
  }
  const auto variable = [&](Wide initial) {
    return Wide{steps_.new_variable(initial.low), steps_.new_variable(initial.high)};
  };
  const auto read = [&](Wide from) { return Wide{steps_.read(from.low), steps_.read(from.high)}; };
  const auto assign = [&](Wide to, Wide number) {
    steps_.assign(to.low, number.low);
    steps_.assign(to.high, number.high);
  };
  const Wide digits = variable(shift_left(a, 64 - bits));
  const Wide rest = variable({});
  const Term left = steps_.new_variable(bits);
  const uint32_t loop = steps_.start_loop();
  const Wide before = read(digits);
  const Wide doubled = shift_left(read(rest), 1);
  const Wide part{
      steps_.compute(Op::kOr, doubled.low, steps_.compute(Op::kShiftRight, before.high, 31)),
      doubled.high};
  const Term fits = !compare(part, relation::kLess, b);
  assign(digits, bitwise(Op::kOr, shift_left(before, 1), {steps_.select(fits, 1, 0), 0}));
  assign(rest, select(fits, subtract(part, b), part));
  const Term fewer = steps_.compute(Op::kAdd, steps_.read(left), UINT32_MAX);
  steps_.assign(left, fewer);
  steps_.repeat_if_any(loop, steps_.compare(fewer, relation::kGreater, 0));
  return {read(digits), read(rest)};
}

WideArithmetic::Division WideArithmetic::divide(Wide a, Wide b, unsigned bits, bool is_signed) {
  if (!is_signed) return divide_unsigned(a, b, bits);
  const Wide sign = sign_of(a);
  const Division plain = divide_unsigned(negate_if(sign, a), negate_if(sign_of(b), b), bits);
  return {negate_if(bitwise(Op::kXor, sign, sign_of(b)), plain.quotient),
          negate_if(sign, plain.remainder)};
}

}  // namespace warpglass::instrument
