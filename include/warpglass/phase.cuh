// Names a region of a kernel for `warpglass record --phases`. See docs/reference/phases.md.
//
//   WARPGLASS_PHASE("softmax");
//   ...
//   WARPGLASS_PHASE("");
//
// The name is written into the machine code, as operands of an instruction that only raises a
// performance event. That costs one instruction for every two characters.
#pragma once

namespace warpglass::detail {

constexpr int kLongestPhaseName = 32;

// Bit 15 marks a word of a name, and bit 14 its first one. The others hold two characters.
template <typename Name, int kAt = 0>
__device__ __forceinline__ void write_phase_name() {
  constexpr unsigned kFirst = static_cast<unsigned char>(Name::at(kAt));
  constexpr unsigned kSecond = kFirst == 0 ? 0 : static_cast<unsigned char>(Name::at(kAt + 1));
  static_assert(kFirst < 128 && kSecond < 128, "a phase's name must be ASCII");
  static_assert(kAt < kLongestPhaseName || kFirst == 0, "a phase's name may have 32 characters");
  asm volatile("pmevent.mask %0;" ::"n"((kAt == 0 ? 0xc000 : 0x8000) | kFirst << 7 | kSecond));
  if constexpr (kSecond != 0) write_phase_name<Name, kAt + 2>();
}

}  // namespace warpglass::detail

#define WARPGLASS_PHASE(name)                                             \
  do {                                                                    \
    struct WarpglassName {                                                \
      static constexpr __device__ char at(int i) { return ("" name)[i]; } \
    };                                                                    \
    ::warpglass::detail::write_phase_name<WarpglassName>();               \
  } while (false)
