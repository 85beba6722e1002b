#pragma once

#include <array>
#include <bit>
#include <cstdint>

namespace warpglass::binary {

// A set of registers of all four files, each known by one number. The constant ones (RZ, PT, URZ
// and UPT) are never members.
class RegisterSet {
 public:
  static constexpr unsigned kGeneral = 0;  // R0 to R254
  static constexpr unsigned kGeneralCount = 255;
  static constexpr unsigned kUniform = 256;  // UR0 and up
  static constexpr unsigned kUniformCount = 112;
  static constexpr unsigned kPredicate = 368;         // P0 to P6
  static constexpr unsigned kUniformPredicate = 376;  // UP0 to UP6
  static constexpr unsigned kPredicateCount = 7;
  static constexpr unsigned kEnd = 384;

  static constexpr RegisterSet range(unsigned first, unsigned count) {
    RegisterSet set;
    for (unsigned number = first; number < first + count; ++number) set.add(number);
    return set;
  }
  static constexpr RegisterSet all() { return ~RegisterSet(); }

  constexpr void add(unsigned number) { words_[number / 64] |= bit(number); }
  constexpr void remove(unsigned number) { words_[number / 64] &= ~bit(number); }
  [[nodiscard]] constexpr bool has(unsigned number) const {
    return (words_[number / 64] & bit(number)) != 0;
  }
  [[nodiscard]] constexpr bool empty() const { return *this == RegisterSet(); }
  [[nodiscard]] constexpr bool meets(const RegisterSet& other) const {
    return !(*this & other).empty();
  }
  [[nodiscard]] constexpr unsigned size() const {
    unsigned count = 0;
    for (const uint64_t word : words_) count += std::popcount(word);
    return count;
  }

  // Calls `visit` with each number, lowest first.
  template <typename Visit>
  void for_each(Visit visit) const {
    for (unsigned i = 0; i < words_.size(); ++i) {
      for (uint64_t left = words_[i]; left != 0; left &= left - 1) {
        visit(64 * i + static_cast<unsigned>(std::countr_zero(left)));
      }
    }
  }

  constexpr RegisterSet& operator|=(const RegisterSet& other) {
    for (unsigned i = 0; i < words_.size(); ++i) words_[i] |= other.words_[i];
    return *this;
  }
  constexpr RegisterSet& operator&=(const RegisterSet& other) {
    for (unsigned i = 0; i < words_.size(); ++i) words_[i] &= other.words_[i];
    return *this;
  }
  constexpr RegisterSet& operator-=(const RegisterSet& other) { return *this &= ~other; }
  constexpr RegisterSet operator~() const {
    RegisterSet rest;
    for (unsigned i = 0; i < words_.size(); ++i) rest.words_[i] = ~words_[i];
    return rest;
  }
  friend constexpr RegisterSet operator|(RegisterSet a, const RegisterSet& b) { return a |= b; }
  friend constexpr RegisterSet operator&(RegisterSet a, const RegisterSet& b) { return a &= b; }
  friend constexpr RegisterSet operator-(RegisterSet a, const RegisterSet& b) { return a -= b; }
  bool operator==(const RegisterSet&) const = default;

 private:
  static constexpr uint64_t bit(unsigned number) { return uint64_t{1} << number % 64; }

  std::array<uint64_t, kEnd / 64> words_{};
};

constexpr RegisterSet kGeneralRegisters =
    RegisterSet::range(RegisterSet::kGeneral, RegisterSet::kGeneralCount);
constexpr RegisterSet kPredicates =
    RegisterSet::range(RegisterSet::kPredicate, RegisterSet::kPredicateCount);

}  // namespace warpglass::binary
