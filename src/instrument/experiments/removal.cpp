#include "instrument/experiments/removal.h"

#include <algorithm>
#include <charconv>

#include "binary/sass/scheduler.h"
#include "instrument/experiments/in_flight.h"

namespace warpglass::instrument::limiter {
namespace {

using binary::Instruction;
using binary::kInstructionBytes;
namespace field = binary::field;

constexpr Instruction kPlainNop{0x7918, 0x000fc00000000000};
constexpr Instruction kPlainBranch{0x7947, 0x000fea0003800000};
constexpr unsigned kFalseGuard = 0xF;  // !PT
constexpr unsigned kStallLimit = 15;
constexpr size_t kNopsForBranch = 2;  // a gap of more is skipped

bool keeps_address(const Node& node) {
  const std::string_view name = node.operation.mnemonic();
  return !node.reachable || node.relocated ||
         (node.role == Role::kControl && name != "BAR" && !name.ends_with("DEPBAR"));
}

// BSSY and WARPSYNC.COLLECTIVE name a place without going there.
std::optional<uint32_t> named_place(const Node& node) {
  const std::string_view opcode = node.operation.opcode();
  if (!opcode.starts_with("BSSY") && !opcode.starts_with("WARPSYNC.COLLECTIVE")) return {};
  const std::string_view text = node.operation.operands();
  const size_t at = text.rfind("0x");
  uint32_t offset = 0;
  if (at == std::string_view::npos) return {};
  std::from_chars(&text[at] + 2, text.data() + text.size(), offset, 16);
  return offset / kInstructionBytes;
}

// Where the instructions stop moving up.
Selection stretch_starts(const KernelCode& code, const Selection& kept) {
  Selection starts(code.size() + 1);
  for (uint32_t i = 0; i < code.size(); ++i) {
    if (!kept[i]) continue;
    if (keeps_address(code[i])) starts[i] = starts[i + 1] = true;
    for (const uint32_t next : code[i].next) {
      if (next != i + 1) starts[next] = true;
    }
    for (const uint32_t target : code[i].operation.targets) {
      starts[std::min<size_t>(target / kInstructionBytes, code.size())] = true;
    }
    if (const auto place = named_place(code[i]))
      starts[std::min<size_t>(*place, code.size())] = true;
  }
  starts.back() = true;
  return starts;
}

// Only these take more cycles than one stall can count, without a scoreboard.
bool has_long_latency(const Node& node) {
  const std::string_view name = node.operation.mnemonic();
  return name.ends_with("MMA") || (name.starts_with('D') && node.role == Role::kArithmetic);
}

class StretchWriter {
 public:
  // After `horizon` cycles, the results of all that stays are ready or have a scoreboard.
  StretchWriter(uint32_t sm, unsigned horizon)
      : arch_(binary::branch_encoding(sm)), horizon_(horizon) {}

  void keep(const Node& node, uint32_t index) {
    Instruction bits = node.bits;
    if (node.role == Role::kJump) {
      bits = binary::moved(arch_, bits, index * kInstructionBytes, here());
    }
    emit(bits);
    can_stall_ = node.role != Role::kJump && node.role != Role::kControl;
    elapsed_ = bits.get(field::kStall);
  }

  void disable(const Node& node) {
    forget_reuse();
    emit(Instruction(node.bits).set(field::kGuard, kFalseGuard).set(field::kReuse, 0));
    can_stall_ = true;
    elapsed_ += node.bits.get(field::kStall);
  }

  void drop(const Node& node) {
    forget_reuse();
    waits_ |= node.bits.get(field::kWaitMask);
    const unsigned stall = std::max<unsigned>(node.bits.get(field::kStall), 1);
    const unsigned owed = std::min(stall, horizon_ - std::min(horizon_, elapsed_));
    elapsed_ += owed;
    if (can_stall_ && code_.back().get(field::kStall) + owed <= kStallLimit) {
      if (owed != 0) binary::set_stall(code_.back(), code_.back().get(field::kStall) + owed);
    } else if (owed != 0) {
      emit_nop(owed);
      can_stall_ = true;
    }
  }

  // The next stretch starts at `end`.
  void close(size_t end) {
    if (end - code_.size() > kNopsForBranch) {
      Instruction branch = kPlainBranch;
      const auto distance = static_cast<int64_t>((end - code_.size() - 1) * kInstructionBytes);
      binary::set_relative_target(arch_, branch, distance);
      emit(branch);
    }
    while (code_.size() < end) emit_nop(1);
    can_stall_ = false;
    elapsed_ = 0;  // threads may come from elsewhere
  }

  std::vector<Instruction> take() { return std::move(code_); }

 private:
  [[nodiscard]] uint32_t here() const { return code_.size() * kInstructionBytes; }

  void emit(Instruction bits) {
    code_.push_back(bits.set(field::kWaitMask, bits.get(field::kWaitMask) | waits_));
    waits_ = 0;
  }

  void emit_nop(unsigned stall) {
    emit(kPlainNop);
    binary::set_stall(code_.back(), stall);
  }

  // The operands that the last few instructions keep at hand may have been meant for this one.
  void forget_reuse() {
    constexpr size_t kReach = 4;
    for (size_t back = 1; back <= std::min(kReach, code_.size()); ++back) {
      code_[code_.size() - back].set(field::kReuse, 0);
    }
  }

  binary::Architecture arch_;
  unsigned horizon_;
  std::vector<Instruction> code_;
  bool can_stall_ = false;  // a longer stall of the last instruction delays only what follows it
  unsigned elapsed_ = 0;    // cycles since the last instruction that stays
  uint64_t waits_ = 0;
};

}  // namespace

std::vector<Instruction> remove_instructions(const KernelCode& code, const Selection& kept,
                                             uint32_t sm) {
  constexpr unsigned kLongHorizon = 128;
  const Selection starts = stretch_starts(code, kept);
  const Selection covering = covering_instructions(code, kept);
  bool is_slow = false;
  for (uint32_t i = 0; i < code.size(); ++i) is_slow |= kept[i] && has_long_latency(code[i]);

  StretchWriter writer(sm, is_slow ? kLongHorizon : kStallLimit);
  for (uint32_t i = 0; i < code.size(); ++i) {
    if (kept[i]) {
      writer.keep(code[i], i);
    } else if (covering[i]) {
      writer.disable(code[i]);
    } else {
      writer.drop(code[i]);
    }
    if (starts[i + 1]) writer.close(i + 1);
  }
  return writer.take();
}

}  // namespace warpglass::instrument::limiter
