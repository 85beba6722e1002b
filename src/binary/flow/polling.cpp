#include "binary/flow/polling.h"

#include <algorithm>
#include <array>
#include <set>
#include <span>

#include "base/names.h"
#include "binary/sass/opcodes.h"

namespace warpglass::binary {
namespace {

bool is_one_of(uint64_t value, std::initializer_list<uint64_t> values) {
  return std::ranges::find(values, value) != values.end();
}

constexpr Field kAtomicOperand{32, 8};
constexpr Field kAtomicOperation{87, 4};
constexpr uint64_t kZeroRegister = 255;

// The innermost loop that holds this instruction, as the next jump back over it shows; else empty.
std::span<const Instruction> loop_around(uint32_t sm, const CodeSection& section, size_t index) {
  const Architecture encoding = branch_encoding(sm);
  const std::vector<Instruction>& code = section.instructions;
  const auto at = static_cast<int64_t>(index);
  for (int64_t end = at; end < std::ssize(code); ++end) {
    if (!code[end].is(operation::kBranch)) continue;
    const int64_t start =
        end + 1 + relative_target(encoding, code[end]) / int64_t{kInstructionBytes};
    if (start >= 0 && start <= at) return {&code[start], &code[end]};
  }
  return {};
}

// A loop that takes work from a queue also has an atomic whose value it uses, but it never waits.
// This gives whether the loop tries one atomic again and again instead. The signs are that it
// sleeps, gives back what it took, keeps asking one address for its minimum or maximum, or is short
// and neither stores nor calls.
bool is_retried(const Instruction& atomic, std::span<const Instruction> loop) {
  constexpr size_t kLongestIdleLoop = 64;
  constexpr unsigned kSleep = 0x15d;
  const auto shows_waiting = [&](const Instruction& each) {
    const Effect effect = facts_of(each).effect;
    const bool gives_no_value =
        effect == Effect::kReduction ||
        (effect == Effect::kAtomic && each.get(field::kDestination) == kZeroRegister);
    return each.is(kSleep) || (gives_no_value && loop.size() <= 2 * kLongestIdleLoop &&
                               each.get(field::kSourceA) == atomic.get(field::kSourceA));
  };
  const auto does_work = [](Instruction each) {
    const OpcodeFacts& facts = facts_of(each);
    return (facts.effect == Effect::kStore && facts.space != MemorySpace::kLocal) ||
           each.is(operation::kCallAbsolute) || each.is(operation::kCallRelative);
  };
  constexpr uint64_t kLeast = 1;
  constexpr uint64_t kGreatest = 2;
  const auto moves_on = [&](Instruction each) {
    return each.get(field::kDestination) == atomic.get(field::kSourceA);
  };
  return std::ranges::any_of(loop, shows_waiting) ||
         (!loop.empty() && is_one_of(atomic.get(kAtomicOperation), {kLeast, kGreatest}) &&
          std::ranges::none_of(loop, moves_on)) ||
         (!loop.empty() && loop.size() <= kLongestIdleLoop &&
          std::ranges::none_of(loop, does_work));
}

// Whether the loop compares what it found with what it expected, and then expects what it found.
// That fails only while others get on, where a lock waits for one value.
bool updates_without_lock(const Instruction& swap, std::span<const Instruction> loop) {
  constexpr Field kSourceB{32, 8};
  constexpr Field kSourceC{64, 8};
  constexpr unsigned kCompareRegisters = 0x20c;
  constexpr unsigned kMoveRegister = 0x202;
  constexpr unsigned kMultiplyAddRegisters = 0x224;
  if (loop.empty()) return false;
  const uint64_t expected = swap.get(kAtomicOperand);
  const uint64_t found = swap.get(field::kDestination);
  const auto compares = [&](Instruction each) {
    return each.get(field::kOpcode) == kCompareRegisters &&
           std::set{each.get(field::kSourceA), each.get(kSourceB)} == std::set{expected, found};
  };
  const auto takes_over = [&](Instruction each) {
    const uint64_t opcode = each.get(field::kOpcode);
    return each.get(field::kDestination) == expected &&
           ((opcode == kMoveRegister && each.get(kSourceB) == found) ||
            (opcode == kMultiplyAddRegisters && each.get(field::kSourceA) == kZeroRegister &&
             each.get(kSourceC) == found));
  };
  const std::span<const Instruction> rest(&swap, loop.data() + loop.size());
  return std::ranges::any_of(rest, compares) && std::ranges::any_of(rest, takes_over);
}

}  // namespace

bool watches_memory(uint32_t sm, const CodeSection& section, size_t index) {
  const Instruction& instruction = section.instructions[index];
  constexpr Field kOrdering{77, 4};
  constexpr uint64_t kAnd = 5;
  constexpr uint64_t kOr = 6;
  constexpr uint64_t kExchange = 8;
  const uint64_t ordering = instruction.get(kOrdering);
  switch (instruction.get(field::kOperation)) {
    case 0x180:  // LD and LDG, if they are volatile, acquire, or otherwise go past L1
    case 0x181:
      return sm < 80 ? ordering >= 0xa : is_one_of(ordering, {0x7, 0x8, 0xa, 0xc});
    case 0x192:  // MEMBAR beyond the SM, after which plain loads see new values too
      return (ordering & 1) != 0;
    case 0x18b:  // compare-and-swap, but not the form that stands in for a missing atomic
    case 0x1a9:
      return instruction.get(kAtomicOperation) == 0 &&
             !updates_without_lock(instruction, loop_around(sm, section, index));
    case 0x18a:  // the other atomics that give a value
    case 0x1a8:
      if (instruction.get(field::kDestination) == kZeroRegister) return false;
      if (is_one_of(instruction.get(kAtomicOperation), {kAnd, kOr, kExchange}) ||
          is_retried(instruction, loop_around(sm, section, index)))
        return true;
      [[fallthrough]];
    case 0x1a2:
    case 0x1a3:
      return instruction.get(kAtomicOperand) == kZeroRegister;
    default:
      return false;
  }
}

bool waits_only_for_itself(const std::string& symbol) {
  if (symbol.starts_with("nvjet_")) return true;
  const std::string name = " " + demangle(symbol);
  const std::string_view scopes = std::string_view(name).substr(0, name.find_first_of("<("));
  const auto has = [&](std::string_view part) { return scopes.find(part) != scopes.npos; };
  // Not its for_each and transform, which are all the user's code.
  return (has(" cub::") || has("::cub::")) &&
         std::ranges::any_of(std::array{"Scan", "Sort", "Select", "Partition", "ByKey", "Rle"},
                             has);
}

}  // namespace warpglass::binary
