// Integer arithmetic and control flow of all kinds. A probe and the host both compute these.
#pragma once

namespace puzzles {

using U64 = unsigned long long;
using S64 = long long;

inline U64 scrambled(U64 seed) {
  seed = (seed ^ seed >> 30) * 0xbf58476d1ce4e5b9;
  return (seed ^ seed >> 27) * 0x94d049bb133111eb;
}

inline U64 arithmetic(U64 x) {
  const auto low = static_cast<unsigned>(x);
  const auto small = static_cast<short>(x >> 9);
  const auto byte = static_cast<signed char>(x >> 40);
  const U64 mixed = (x << (low & 63)) - (x >> (low >> 26)) + (static_cast<S64>(x) >> (byte & 63));
  const int narrow =
      (static_cast<int>(low) >> (small & 31)) / 4 + (small < byte ? small * byte : -small);
  return mixed + static_cast<U64>(S64{narrow} * small) + (low << 5 | low >> 27) +
         (mixed < x ? 1 : 0) + (static_cast<S64>(mixed) >= static_cast<S64>(x) ? 2 : 0);
}

inline U64 by_constants(U64 x) {
  return x / 7 + static_cast<U64>(static_cast<S64>(x) % 1000) +
         static_cast<unsigned>(static_cast<int>(x) / -3);
}

inline U64 by_variables(U64 x) {
  const int divisor = static_cast<short>(x >> 20) | 2;
  return x / ((x >> (x & 63)) | 1) + static_cast<unsigned>(static_cast<int>(x) % divisor);
}

inline U64 loops(U64 x) {
  unsigned sum = 0;
  for (unsigned left = x & 0xfff; left != 0; left &= left - 1) {
    if ((left & 0x101) == 0x101) continue;
    for (unsigned digits = left; digits > 9; digits /= 8) sum += digits;
    if (sum % 16 == 3) break;
  }
  return sum;
}

inline U64 nested(U64 x) {
  auto value = static_cast<unsigned>(x);
  const auto high = static_cast<unsigned>(x >> 32);
  for (unsigned i = 0; i < high % 4; ++i) {
    if (value % 2 == 0) {
      for (unsigned j = 0; j < value % 4 && x > value * U64{high}; ++j) value += high >> j;
    } else if (static_cast<S64>(x) < -S64{value} * (high >> 2) || value > high) {
      if (value % 8 == 3) return value;
      value = value * 3 + i;
    }
  }
  return value ^ high;
}

inline U64 cases(U64 x) {
  auto value = static_cast<unsigned>(x >> 8);
  switch (x % 8) {
    case 0:
      return 17;
    case 1:
      value *= 5;
      [[fallthrough]];
    case 2:
      value ^= 0x55;
      break;
    case 5:
      if (value % 2 == 0 || value > 1U << 31) return value / 2;
      break;
    default:
      value = ~value;
  }
  return value + 1;
}

}  // namespace puzzles
