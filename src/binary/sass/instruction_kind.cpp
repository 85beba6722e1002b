#include "binary/sass/instruction_kind.h"

#include <array>
#include <map>

#include "binary/sass/opcodes.h"

namespace warpglass::binary {
namespace {

constexpr unsigned kAwaitBlock = 0x11d;    // BAR
constexpr unsigned kAwaitCount = 0x11a;    // DEPBAR
constexpr unsigned kEndCopyGroup = 0x1af;  // LDGDEPBAR
constexpr unsigned kUseMbarrier = 0x1a7;   // SYNCS
constexpr Field kAwaitedCounter{44, 3};    // of DEPBAR
constexpr Field kAccessSize{73, 3};
constexpr Field kBranchMode{32, 2};  // not 0 for BRA.DIV and its like, which may fall through
constexpr unsigned kAlways = 7;

bool falls_through(Instruction instruction) {
  const bool branches = instruction.is(operation::kBranch) && instruction.get(kBranchMode) == 0 &&
                        instruction.get(field::kUniformOperand) == 0;
  const bool leaves =
      branches || instruction.is(operation::kExit) || instruction.is(operation::kReturn);
  return !leaves || instruction.get(field::kGuard) != kAlways ||
         instruction.get(field::kSecondGuard) != kAlways;
}

unsigned scoreboards_set_by(Instruction instruction) {
  return (1U << instruction.get(field::kWriteScoreboard) |
          1U << instruction.get(field::kReadScoreboard)) &
         kAllScoreboards;
}

// True for all that goes through the L1 cache, which is what "long" means of a scoreboard.
bool is_long(Instruction instruction) {
  const InstructionKind kind = kind_of(instruction);
  return kind == InstructionKind::kGlobal || kind == InstructionKind::kLocal ||
         instruction.is(kEndCopyGroup);
}

}  // namespace

bool serves_async_copies(Instruction instruction) {
  return facts_of(instruction).effect == Effect::kCopyToShared || instruction.is(kUseMbarrier);
}

InstructionKind kind_of(Instruction instruction) {
  switch (facts_of(instruction).space) {
    case MemorySpace::kGlobal:
    case MemorySpace::kGeneric:
    case MemorySpace::kTexture:
    case MemorySpace::kSurface:
      return InstructionKind::kGlobal;
    case MemorySpace::kShared:
      return InstructionKind::kShared;
    case MemorySpace::kLocal:
      return InstructionKind::kLocal;
    case MemorySpace::kCluster:
    case MemorySpace::kNone:
      break;
  }
  if (instruction.is(kAwaitBlock)) return InstructionKind::kBarrier;
  const bool branches =
      instruction.is(operation::kBranch) || instruction.is(operation::kBranchIndexed);
  return branches ? InstructionKind::kBranch : InstructionKind::kOther;
}

Traffic traffic_of(Instruction instruction) {
  constexpr std::array<uint32_t, 8> kBytes{1, 1, 2, 2, 4, 8, 16, 16};
  const uint32_t bytes = kBytes[instruction.get(kAccessSize)];
  const OpcodeFacts& facts = facts_of(instruction);
  const bool is_near = facts.space == MemorySpace::kLocal || facts.space == MemorySpace::kShared;
  if (!is_near || facts.crosses_lanes) return {};
  return {facts.effect == Effect::kLoad ? bytes : 0, facts.effect == Effect::kStore ? bytes : 0};
}

StallCauses::StallCauses(uint32_t sm, std::vector<Instruction> code)
    : code_(std::move(code)), predecessors_(code_.size()) {
  const Architecture encoding = branch_encoding(sm);
  for (uint32_t index = 0; index < code_.size(); ++index) {
    const Instruction instruction = code_[index];
    if (index + 1 < code_.size() && falls_through(instruction)) {
      predecessors_[index + 1].push_back(index);
    }
    if (!instruction.is(operation::kBranch) && !instruction.is(operation::kCallRelative)) continue;
    const uint64_t target = index + 1 + relative_target(encoding, instruction) / kInstructionBytes;
    if (target < code_.size()) predecessors_[target].push_back(index);
  }
}

// Breadth first. `matches` also gets the scoreboards for which nothing on the way has waited.
template <typename Matches>
std::optional<uint32_t> StallCauses::nearest_before(uint32_t index, unsigned scoreboards,
                                                    Matches matches) const {
  constexpr size_t kMostSteps = 4096;
  std::vector<std::pair<uint32_t, unsigned>> queue{{index, scoreboards}};
  std::map<uint32_t, unsigned> followed;
  for (size_t next = 0; next < queue.size() && next < kMostSteps; ++next) {
    const auto [from, pending] = queue[next];
    for (const uint32_t before : predecessors_[from]) {
      const unsigned fresh = pending & ~followed[before];
      if (fresh == 0) continue;
      followed[before] |= fresh;
      if (matches(code_[before], fresh)) return before;
      queue.emplace_back(before, fresh & ~code_[before].get(field::kWaitMask));
    }
  }
  return std::nullopt;
}

uint32_t StallCauses::cause(uint32_t offset, std::string_view reason) const {
  const uint32_t index = offset / kInstructionBytes;
  std::optional<uint32_t> found;
  const bool wants_long = reason == "long_scoreboard";
  if (wants_long || reason == "short_scoreboard") {
    auto awaited = static_cast<unsigned>(code_[index].get(field::kWaitMask));
    for (const uint32_t near : {index, index - 1}) {
      if (near >= code_.size() || !code_[near].is(kAwaitCount)) continue;
      awaited |= 1U << code_[near].get(kAwaitedCounter) & kAllScoreboards;
    }
    found = nearest_before(index, awaited, [&](Instruction each, unsigned pending) {
      return (scoreboards_set_by(each) & pending) != 0 && is_long(each) == wants_long;
    });
    if (found && code_[*found].is(kEndCopyGroup)) {
      constexpr unsigned kUnending = 1U << kNoScoreboard;
      found = nearest_before(*found, kUnending, [](Instruction each, unsigned /*pending*/) {
        return kind_of(each) == InstructionKind::kGlobal;
      });
    }
  } else if (reason == "barrier") {
    found = nearest_before(index, 1U << kNoScoreboard, [](Instruction each, unsigned /*pending*/) {
      return kind_of(each) == InstructionKind::kBarrier;
    });
  }
  return found.value_or(index) * kInstructionBytes;
}

}  // namespace warpglass::binary
