#pragma once

#include "instrument/probe_compiler/step_builder.h"

namespace warpglass::instrument {

// Arithmetic on 64 bits, made of steps on 32. It serves for narrower numbers too: the steps for a
// high word that nothing uses are dropped.
class WideArithmetic {
 public:
  explicit WideArithmetic(StepBuilder& steps) : steps_(steps) {}

  // Of the lowest `bits`, with zeros or with their sign.
  Wide extend(Wide number, unsigned bits, bool is_signed);
  Wide bitwise(Op op, Wide a, Wide b);
  Wide select(Term condition, Wide then, Wide otherwise);
  Wide add(Wide a, Wide b);
  Wide subtract(Wide a, Wide b);
  Wide multiply(Wide a, Wide b);
  // Bits 64 to 127 of the product.
  Wide multiply_high(Wide a, Wide b, bool is_signed);
  Wide shift_left(Wide number, Term bits);
  Wide shift_right(Wide number, Term bits, bool is_signed);
  Term compare(Wide a, uint32_t relations, Wide b);
  // All ones or all zeros.
  Wide sign_of(Wide number);
  Wide negate_if(Wide sign, Wide number);
  // -1 if there is none.
  Term highest_bit(Wide number);

  struct Division {
    Wide quotient, remainder;
  };
  Division divide(Wide a, Wide b, unsigned bits, bool is_signed);

 private:
  Division divide_unsigned(Wide a, Wide b, unsigned bits);

  StepBuilder& steps_;
};

}  // namespace warpglass::instrument
