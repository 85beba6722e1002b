// What a compiler seldom writes: a few instructions each, with their scheduling bits given.
#include <gmock/gmock.h>

#include "base/error.h"
#include "instrument/experiments/removal.h"
#include "instrument/experiments/selections.h"

namespace warpglass::test {
namespace {

namespace field = binary::field;
namespace limiter = instrument::limiter;
using binary::Instruction;

constexpr unsigned kP0 = binary::RegisterSet::kPredicate;

struct Line {
  std::string sass;
  std::vector<unsigned> writes;
  std::vector<unsigned> reads;
  unsigned stall = 2;
  unsigned sets = binary::kNoScoreboard;
  unsigned waits = 0;
};

// Straight code with an EXIT after it. Each instruction's index stands in its constant.
limiter::KernelCode straight_code(std::vector<Line> lines) {
  lines.push_back({"EXIT"});
  binary::SectionFlow flow;
  std::vector<Instruction> bits;
  for (const Line& line : lines) {
    binary::Operation& operation = flow.operations.emplace_back();
    operation.sass = line.sass;
    operation.guarded = line.sass.starts_with('@');
    for (const unsigned number : line.writes) operation.writes.add(number);
    for (const unsigned number : line.reads) operation.reads.add(number);
    bits.push_back(Instruction()
                       .set(field::kImmediate, bits.size())
                       .set(field::kStall, line.stall)
                       .set(field::kWriteScoreboard, line.sets)
                       .set(field::kReadScoreboard, binary::kNoScoreboard)
                       .set(field::kWaitMask, line.waits));
  }
  flow.operations.back().transfer = binary::Transfer::kExit;
  flow.operations.back().falls_through = false;
  return limiter::link_code(binary::bytes_of(bits), flow);
}

std::vector<Instruction> without_arithmetic(const std::vector<Line>& lines) {
  const limiter::KernelCode code = straight_code(lines);
  return limiter::remove_instructions(code, limiter::memory_only(code), 90);
}

bool is_independent(const std::vector<Line>& lines) {
  try {
    limiter::require_independence(straight_code(lines), [](uint32_t) { return std::string(); });
    return true;
  } catch (const Error&) {
    return false;
  }
}

TEST(LimiterHazards, AnAddressIsReadyAsLateAsBeforeAndALoadIsAwaitedWhereItWasUsed) {
  const auto code = without_arithmetic({{"LDG.E R8, [R4.64]", {8}, {4, 5}, 2, 3},
                                        {"IADD3 R2, R0, R1, RZ", {2}, {0, 1}, 1},
                                        {"FADD R9, R9, R9", {9}, {9}, 2},
                                        {"FADD R9, R8, R9", {9}, {8, 9}, 2, 7, 1U << 3},
                                        {"STG.E [R2.64], R9", {}, {2, 3, 9}}});
  EXPECT_EQ(code[1].get(field::kStall), 5);
  EXPECT_EQ(code[2].get(field::kImmediate), 4);
  EXPECT_EQ(code[2].get(field::kWaitMask), 1U << 3);
  EXPECT_EQ(code[5].get(field::kImmediate), 5) << "the EXIT has moved";
}

TEST(LimiterHazards, AnInstructionWhoseScoreboardCoversAnEarlierOneStaysDisabled) {
  std::vector<Line> lines{{"MOV R1, R1", {1}, {1}},
                          {"F2I R2, R0", {2}, {0}},
                          {"MUFU.RCP R9, R9", {9}, {9}, 2, 1},
                          {"STG.E [R2.64], R9", {}, {2, 3, 9}, 2, 7, 1U << 1}};
  const Instruction cover = without_arithmetic(lines)[2];
  EXPECT_EQ(cover.get(field::kImmediate), 2);
  EXPECT_EQ(cover.get(field::kGuard), 0xF);
  EXPECT_EQ(cover.get(field::kWriteScoreboard), 1);
  lines[1].sets = 1;
  EXPECT_EQ(without_arithmetic(lines)[2].get(field::kImmediate), 3);
}

TEST(LimiterHazards, AGuardedWriteHidesOldDataOnlyFromLanesUnderTheSameGuard) {
  const Line load{"LDG.E R2, [R4.64]", {2}, {4, 5}};
  const Line index{"@P0 MOV R2, R0", {2}, {0, kP0}};
  const Line guarded_use{"@P0 LDS R6, [R2]", {6}, {2, kP0}};
  const Line use{"LDS R6, [R2]", {6}, {2}};
  EXPECT_TRUE(is_independent({load, index, guarded_use}));
  EXPECT_FALSE(is_independent({load, index, use}));
  EXPECT_TRUE(is_independent({load, index, {"@!P0 MOV R2, R1", {2}, {1, kP0}}, use}));
  EXPECT_FALSE(is_independent({load, index, {"ISETP.NE P0, R0, R1", {kP0}, {0, 1}}, guarded_use}));
  EXPECT_FALSE(is_independent({load, {"ISETP.NE P0, R2, R1", {kP0}, {2, 1}}, index, guarded_use}));
}

TEST(LimiterHazards, BothHalvesOfAGlobalAddressCountButNotTheStoredValue) {
  const Line load{"LDG.E R3, [R4.64]", {3}, {4, 5}};
  EXPECT_FALSE(is_independent({load, {"STG.E [R2], R9", {}, {2, 3, 9}}}));
  EXPECT_TRUE(is_independent({load, {"STS [R2], R3", {}, {2, 3}}}));
  EXPECT_FALSE(is_independent({load, {"LDC R6, c[0x3][R3]", {6}, {3}}}));
  EXPECT_FALSE(is_independent({{"UTMALDG.2D [UR8], [UR4]"}}));
}

}  // namespace
}  // namespace warpglass::test
