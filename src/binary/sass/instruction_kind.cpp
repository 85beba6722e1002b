#include "binary/sass/instruction_kind.h"

#include <array>
#include <map>

namespace warpglass::binary {
namespace {

constexpr unsigned kLoadLocal = 0x183;
constexpr unsigned kLoadShared = 0x184;
constexpr unsigned kStoreLocal = 0x187;
constexpr unsigned kStoreShared = 0x188;
constexpr unsigned kAwaitCount = 0x11a;    // DEPBAR
constexpr unsigned kEndCopyGroup = 0x1af;  // LDGDEPBAR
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

InstructionKind kind_of(Instruction instruction) {
  switch (instruction.get(field::kOperation)) {
    case 0x160:  // TEX
    case 0x161:
    case 0x163:  // TLD4
    case 0x164:
    case 0x166:  // TLD
    case 0x167:
    case 0x16c:  // TXD
    case 0x16d:
    case 0x180:  // LD
    case 0x181:  // LDG
    case 0x185:  // ST
    case 0x186:  // STG
    case 0x18a:  // ATOM
    case 0x18b:
    case 0x1a2:
    case 0x18e:  // RED
    case 0x1a6:
    case 0x199:  // SULD
    case 0x19d:  // SUST
    case 0x1a3:  // ATOMG
    case 0x1a8:
    case 0x1a9:
    case 0x1ae:  // LDGSTS
      return InstructionKind::kGlobal;
    case 0x03b:  // LDSM
    case 0x044:  // STSM
    case kLoadShared:
    case kStoreShared:
    case 0x18c:  // ATOMS
    case 0x18d:
      return InstructionKind::kShared;
    case kLoadLocal:
    case kStoreLocal:
      return InstructionKind::kLocal;
    case 0x11d:  // BAR
      return InstructionKind::kBarrier;
    case operation::kBranch:
    case operation::kBranchIndexed:
      return InstructionKind::kBranch;
    default:
      return InstructionKind::kOther;
  }
}

Traffic traffic_of(Instruction instruction) {
  constexpr std::array<uint32_t, 8> kBytes{1, 1, 2, 2, 4, 8, 16, 16};
  const uint32_t bytes = kBytes[instruction.get(kAccessSize)];
  return {instruction.is(kLoadLocal) || instruction.is(kLoadShared) ? bytes : 0,
          instruction.is(kStoreLocal) || instruction.is(kStoreShared) ? bytes : 0};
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
