#include "instrument/experiments/selections.h"

#include <algorithm>

#include "base/error.h"
#include "instrument/experiments/slice.h"

namespace warpglass::instrument::limiter {
namespace {

// Without it, a thread would run or miss something that stays. Overlapping jumps over nothing form
// a stretch that threads can leave only at its end, so all of them can go together.
bool spans_kept_code(const KernelCode& code, const Selection& kept, uint32_t jump) {
  const uint32_t target = code[jump].operation.targets.at(0) / binary::kInstructionBytes;
  const auto first = kept.begin() + std::min(jump, target);
  const auto last = kept.begin() + std::max(jump, target);
  return jump == target || std::find(first, last, true) != last;
}

}  // namespace

Selection fixed_instructions(const KernelCode& code) {
  Selection fixed(code.size());
  bool in_collective = false;
  for (uint32_t i = 0; i < code.size(); ++i) {
    const Node& node = code[i];
    if (node.operation.opcode().starts_with("WARPSYNC.COLLECTIVE")) in_collective = true;
    fixed[i] = i == 0 || !node.reachable || node.relocated || in_collective;
    if (node.operation.mnemonic() == "ENDCOLLECTIVE") in_collective = false;
  }
  return fixed;
}

void require_independence(const KernelCode& code,
                          const std::function<std::string(uint32_t)>& place) {
  for (uint32_t i = 0; i < code.size(); ++i) {
    if (!code[i].reachable || code[i].role != Role::kUnsupported) continue;
    fail("it {} ({})", unsupported_action(code[i].operation), place(i));
  }
  Slice slice(code);
  for (const bool branches : {true, false}) {
    for (uint32_t i = 0; i < code.size(); ++i) {
      const Node& node = code[i];
      const bool is_branch = node.role == Role::kJump || node.role == Role::kControl;
      if (!node.reachable || is_branch != branches) continue;
      const auto source = slice.add(i, steering_registers(node.operation));
      if (!source) continue;
      fail("{} decides its {}: {} feeds {}",
           code[*source].role == Role::kArithmetic ? "the time" : "loaded data",
           is_branch ? "control flow" : "accesses to memory", place(*source), place(i));
    }
  }
}

Selection math_only(const KernelCode& code) {
  Selection kept = fixed_instructions(code);
  for (uint32_t i = 0; i < code.size(); ++i) {
    if (code[i].role != Role::kDeviceMemory) kept[i] = true;
  }
  return kept;
}

Selection memory_only(const KernelCode& code) {
  Selection kept = fixed_instructions(code);
  Slice slice(code);
  const auto keep = [&](uint32_t index) {
    kept[index] = true;
    if (code[index].reachable) slice.add(index, steering_registers(code[index].operation));
  };
  for (uint32_t i = 0; i < code.size(); ++i) {
    if (kept[i] || (code[i].role != Role::kArithmetic && code[i].role != Role::kJump)) keep(i);
  }
  for (bool grew = true; grew;) {
    grew = false;
    for (uint32_t i = 0; i < code.size(); ++i) kept[i] = kept[i] || slice.members()[i];
    for (uint32_t i = 0; i < code.size(); ++i) {
      if (kept[i] || code[i].role != Role::kJump || !spans_kept_code(code, kept, i)) continue;
      keep(i);
      grew = true;
    }
  }
  return kept;
}

Selection common_part(const KernelCode& code, const Selection& memory) {
  Selection kept = math_only(code);
  for (uint32_t i = 0; i < code.size(); ++i) kept[i] = kept[i] && memory[i];
  return kept;
}

}  // namespace warpglass::instrument::limiter
