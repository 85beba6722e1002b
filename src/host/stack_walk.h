#pragma once

#include <array>
#include <cstdint>

#include "host/frame_rule.h"

namespace warpglass::host {

constexpr uint32_t kMaxFrames = 1000;

// A module's number in the upper 16 bits, and an address as its ELF file has it in the rest.
using Frame = uint64_t;
constexpr Frame kNoFrame = 0;  // code that belongs to no module

constexpr Frame make_frame(uint64_t module, uint64_t address) {
  return module << 48 | (address & (UINT64_MAX >> 16));
}
constexpr uint32_t module_of(Frame frame) { return frame >> 48; }
constexpr uint64_t address_of(Frame frame) { return frame & (UINT64_MAX >> 16); }

struct CodePlace {
  Frame frame = kNoFrame;
  FrameRule rule;
};

struct Registers {
  uint64_t instruction = 0;
  std::array<uint64_t, kRegisterCount> values{};
};

struct WalkedFrame {
  Frame code;
  uint64_t stack_pointer;
};

struct Walked {
  uint32_t frames = 0;
  bool whole = false;
};

// Follows a stack from its innermost frame outwards. The Space has `CodePlace find(instruction)`,
// and `bool read(address, uint64_t&)`, which may fail for any address.
template <typename Space>
class StackWalk {
 public:
  StackWalk(Space& space, const Registers& registers) : space_(space), now_(registers) {}

  // `frames` has room for kMaxFrames.
  Walked into(WalkedFrame* frames) {
    for (uint32_t count = 0; count < kMaxFrames;) {
      const CodePlace place = space_.find(now_.instruction - (interrupted_ ? 0 : 1));
      frames[count++] = {place.frame, now_.values[kRsp]};
      if (is_outermost(place)) return {count, true};
      if (!step(place.rule)) return {count, false};
      interrupted_ = place.rule.kind == Kind::kSignal;
    }
    return {kMaxFrames, false};
  }

 private:
  using Kind = FrameRule::Kind;

  // The dynamic linker's entry has no rule, but the ABI has it clear rbp.
  [[nodiscard]] bool is_outermost(const CodePlace& place) const {
    return place.rule.kind == Kind::kOutermost ||
           (place.rule.kind == Kind::kUnknown && place.frame != kNoFrame && !interrupted_ &&
            now_.values[kRbp] == 0);
  }

  bool step(FrameRule rule) {
    const uint64_t rsp = now_.values[kRsp];
    const uint64_t rbp = now_.values[kRbp];
    uint64_t base = 0;
    switch (rule.kind) {
      case Kind::kPlain: {
        const uint8_t from = rule.base_register;
        if (!interrupted_ && from != kRsp && from != kRbp && from != kRbx) return false;
        base = now_.values[from] + rule.offset;
        return leave(base, base, rule);
      }
      case Kind::kRealigned:
        return space_.read(rbp + rule.offset, base) && leave(base, rbp, rule);
      case Kind::kStub:  // it pushes a word in its first 11 bytes
        return leave(rsp + (now_.instruction % 16 >= 11 ? 16 : 8), 0, {});
      case Kind::kSignal:  // the registers' places in ucontext_t
        return space_.read(rsp + 120, now_.values[kRbp]) &&
               space_.read(rsp + 128, now_.values[kRbx]) &&
               space_.read(rsp + 160, now_.values[kRsp]) &&
               space_.read(rsp + 168, now_.instruction);
      default:  // code without rules has either no frame yet, or a frame pointer
        if (interrupted_ && holds_known_code(rsp)) return leave(rsp + 8, 0, {});
        return rbp >= rsp && leave(rbp + 16, rbp + 16, {.rbp_slot = -2});
    }
  }

  bool holds_known_code(uint64_t address) {
    uint64_t value = 0;
    return space_.read(address, value) && space_.find(value - 1).rule.kind == Kind::kPlain;
  }

  bool leave(uint64_t base, uint64_t slots, FrameRule rule) {
    if (base <= now_.values[kRsp] || !restore(kRbp, slots, rule.rbp_slot) ||
        !restore(kRbx, slots, rule.rbx_slot)) {
      return false;
    }
    now_.values[kRsp] = base;
    return space_.read(base - 8, now_.instruction) && now_.instruction != 0;
  }

  bool restore(Register which, uint64_t slots, int8_t slot) {
    const uint64_t address = slots + 8 * slot;
    // A slot below the stack pointer has been popped already.
    if (slot == FrameRule::kNotSaved || address < now_.values[kRsp]) return true;
    return space_.read(address, now_.values[which]);
  }

  Space& space_;
  Registers now_;
  bool interrupted_ = true;  // the instruction is the next to run, and no return address
};

}  // namespace warpglass::host
