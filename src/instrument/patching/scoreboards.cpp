#include "instrument/patching/scoreboards.h"

#include <algorithm>
#include <array>
#include <bitset>

#include "binary/sass/instruction_kind.h"
#include "binary/sass/opcodes.h"
#include "binary/sass/scheduler.h"
#include "instrument/patching/needs.h"

namespace warpglass::instrument {
namespace {

using binary::Instruction;
using binary::kNoScoreboard;
namespace field = binary::field;
namespace operation = binary::operation;

bool is_one_of(uint64_t code, std::initializer_list<unsigned> codes) {
  return std::ranges::find(codes, code) != codes.end();
}

bool writes_late(const binary::OpcodeFacts& facts) {
  using enum binary::Effect;
  return facts.completion == binary::Completion::kScoreboard &&
         (facts.effect == kArithmetic || facts.effect == kLoad || facts.effect == kAtomic);
}

// Global and local accesses are missing here. They share a queue with the probe's own first store,
// so they have read their operands when that has.
bool reads_late(Instruction instruction) {
  using enum binary::MemorySpace;
  constexpr binary::Field kForm{9, 3};
  constexpr unsigned kOnlyConstants = 5;
  if (kind_of(instruction) == binary::InstructionKind::kBarrier)
    return instruction.get(kForm) != kOnlyConstants;
  const binary::OpcodeFacts& facts = binary::facts_of(instruction);
  return facts.space == kSurface ||
         (facts.writes_memory() && facts.space != kGlobal && facts.space != kLocal);
}

bool ends_block(uint64_t code) {
  constexpr unsigned kJump = 0x14a;
  constexpr unsigned kJumpIndexed = 0x14c;
  return is_one_of(code, {operation::kBranch, operation::kBranchIndexed, kJump, kJumpIndexed,
                          operation::kCallAbsolute, operation::kCallRelative, operation::kReturn,
                          operation::kExit});
}

}  // namespace

unsigned least_used_scoreboard(const std::vector<Instruction>& code, unsigned avoided) {
  std::array<size_t, 8> uses{};
  for (const Instruction instruction : code) {
    ++uses[instruction.get(field::kWriteScoreboard)];
    ++uses[instruction.get(field::kReadScoreboard)];
  }
  for (unsigned board = 0; board < uses.size(); ++board) {
    if ((avoided >> board & 1) != 0) uses[board] = SIZE_MAX;
  }
  // Scoreboard 0 also counts asynchronous copies, which take long.
  return static_cast<unsigned>(std::min_element(&uses[1], &uses[6]) - uses.data());
}

void give_scoreboard(Instruction& instruction, binary::Field which, unsigned scoreboard) {
  instruction.set(which, scoreboard);
  // A scoreboard takes two cycles to become visible.
  if (instruction.get(field::kStall) < 2) binary::set_stall(instruction, 2);
}

void add_missing_scoreboards(std::vector<Instruction>& code) {
  const unsigned scoreboard = least_used_scoreboard(code);
  // Instructions of one kind finish in order, so a scoreboard covers the earlier ones too.
  std::bitset<512> results_covered;
  std::bitset<512> operands_covered;
  for (size_t i = code.size(); i-- > 0;) {
    Instruction& each = code[i];
    const uint64_t kind = each.get(field::kOperation);
    if (ends_block(kind)) {
      results_covered.reset();
      operands_covered.reset();
    }
    const auto has = [&](binary::Field which) { return each.get(which) != kNoScoreboard; };
    const uint64_t result = each.get(field::kDestination);
    const bool probe_uses_result = result >= kFirstBlindRegister && result < kProbeRegisters;
    if (!has(field::kWriteScoreboard) && !results_covered[kind] && probe_uses_result &&
        writes_late(binary::facts_of(each))) {
      give_scoreboard(each, field::kWriteScoreboard, scoreboard);
    }
    if (has(field::kWriteScoreboard)) results_covered.set(kind);
    if (!results_covered[kind] && !operands_covered[kind] && reads_late(each)) {
      if (!has(field::kReadScoreboard)) give_scoreboard(each, field::kReadScoreboard, scoreboard);
      operands_covered.set(kind);
    }
  }
}

}  // namespace warpglass::instrument
