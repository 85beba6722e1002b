#include "instrument/patching/patcher.h"

#include <gmock/gmock.h>

#include "binary/elf/resources.h"
#include "images/analysed.h"
#include "images/images.h"
#include "instrument/calls/moved_code.h"
#include "instrument/patching/allocation.h"
#include "instrument/patching/in_flight.h"
#include "instrument/patching/pending_work.h"
#include "instrument/patching/scoreboards.h"
#include "instrument/patching/self_test.h"
#include "support/tools.h"

namespace warpglass::instrument {
namespace {

using binary::RegisterSet;
using test::names_of;

constexpr RegisterSet kFirstSixteen = RegisterSet::range(2, 14) | binary::kPredicates;

TEST(Allocation, TakesDeadRegistersAndPredicates) {
  const RegisterSet live =
      RegisterSet::range(2, 5) | RegisterSet::range(RegisterSet::kPredicate, 3);
  const auto given = Allocation::make({live, kFirstSixteen}, {.groups = {1, 4}, .predicates = 1},
                                      operands(binary::Predicate{3}));
  EXPECT_EQ(names_of(given->changed()), "R7 R8 R9 R10 R11 P4");
  EXPECT_EQ(given->groups()[1].number, 8);
  EXPECT_EQ(given->stack_bytes(), 0U);
}

TEST(Allocation, ParksInDeadRegistersAndSpillsOnlyTheRest) {
  const RegisterSet live = RegisterSet::range(2, 12);
  const auto given =
      Allocation::make({live, kFirstSixteen}, {.fixed = RegisterSet::range(4, 5)}, {});
  EXPECT_EQ(names_of(given->changed()), "R4 R5 R6 R7 R8 R14 R15");
  EXPECT_EQ(given->spilled_registers(), 3U);
}

TEST(Allocation, NeverGivesWhatIsNotUsableOrIsToBeRead) {
  EXPECT_FALSE(Allocation::make({{}, kFirstSixteen}, {.fixed = RegisterSet::range(15, 2)}, {}));
  EXPECT_FALSE(Allocation::make({{}, kFirstSixteen},
                                {.groups = {4, 4, 4}, .reads = RegisterSet::range(9, 1)}, {}));
}

uint32_t registers_of(const binary::Cubin& cubin, const std::string& kernel) {
  return binary::ResourceTable(cubin)
      .of_kernel(*binary::FunctionIndex(cubin).named(kernel))
      .registers;
}

class Scrambling : public testing::TestWithParam<std::string> {};

TEST_P(Scrambling, MovesEachInstructionWholeAndKeepsTheOccupancy) {
  REQUIRE_TOOL("nvdisasm");
  test::Analysed code(GetParam());
  const binary::Cubin before = code.cubin;
  std::vector<uint32_t> sections;
  for (const auto& [section, flow] : code.flow) sections.push_back(section);
  Patcher patcher(code.cubin, code.map, code.flow);
  add_scramblers(patcher, sections, 1);
  const PatchCounts counts = patcher.finish();
  EXPECT_GT(counts.probes, 200U);
  EXPECT_LT(counts.spilling, counts.probes);

  const binary::CodeSection& largest = *std::ranges::max_element(
      code.map.sections, {}, [](const auto& section) { return section.instructions.size(); });
  const auto old_code = test::disassemble(before.elf().section(largest.index).data, before.sm());
  const auto new_code =
      test::disassemble(code.cubin.elf().section(largest.index).data, before.sm());
  size_t moved = 0;
  for (size_t index = 0; index < old_code.size(); ++index) {
    const std::string& original = old_code[index];
    if (new_code[index] == original) continue;
    ASSERT_THAT(new_code[index], testing::StartsWith("BRA 0x"));
    size_t at = test::target_of(new_code[index]);
    while (at < new_code.size() && !test::does_the_same(new_code[at], original, new_code)) ++at;
    ASSERT_LT(at, new_code.size()) << original;
    // The next one's probe follows in line, unless that instruction has to stay where it was.
    if (index > 0 && index + 1 < old_code.size()) {
      const bool next_stays = new_code[index + 1] == old_code[index + 1];
      EXPECT_EQ(
          next_stays ? test::target_of(new_code[at + 1]) : test::target_of(new_code[index + 1]),
          next_stays ? index + 1 : at + 1)
          << original;
    }
    ++moved;
  }
  EXPECT_GT(moved, old_code.size() * 8 / 10);
  for (const Function& function : code.map.functions) {
    if (function.kind != FunctionKind::kKernel) continue;
    EXPECT_LE(registers_of(code.cubin, function.symbol),
              std::max<uint64_t>(32, round_up(registers_of(before, function.symbol), 8)));
  }
}

INSTANTIATE_TEST_SUITE_P(Images, Scrambling, testing::Values("whole_80", "whole_90"),
                         [](const auto& info) { return info.param; });

// Saving such a register while its load was under way gave wrong products.
TEST(Patcher, GivesAScoreboardToALoadThatReliesOnTheNextOnes) {
  REQUIRE_TOOL("nvdisasm");
  test::Analysed code("inlined_90a");
  const binary::CodeSection& kernel = code.section_of("with_wide_operands");
  const binary::SectionFlow& flow = code.flow.at(kernel.index);
  uint32_t offset = 0;
  while (flow.at(offset).mnemonic() != "LDS" ||
         kernel.at(offset).get(binary::field::kWriteScoreboard) != binary::kNoScoreboard) {
    offset += binary::kInstructionBytes;
  }
  Patcher patcher(code.cubin, code.map, code.flow);
  ASSERT_FALSE(patcher.insert(kernel.index, offset + binary::kInstructionBytes,
                              {.fixed = flow.at(offset).writes}, [](ProbeSite&) {}));
  patcher.finish();
  const auto at = [&](int64_t place) {
    return warpglass::load<binary::Instruction>(code.cubin.elf().section(kernel.index).data, place);
  };
  const auto load = at(offset + binary::kInstructionBytes +
                       relative_target(binary::architecture(90), at(offset)));
  EXPECT_NE(load.get(binary::field::kWriteScoreboard), binary::kNoScoreboard);
  EXPECT_GE(load.get(binary::field::kStall), 2U);
}

// A probe that took the register at once gave the barrier another count, which faulted.
TEST(Patcher, GivesAScoreboardToABarrierThatReadsARegister) {
  REQUIRE_TOOL("nvdisasm");
  test::Analysed code("phases_90a");
  const binary::CodeSection& kernel = code.section_of("arrives_last");
  const binary::SectionFlow& flow = code.flow.at(kernel.index);
  uint32_t offset = 0;
  while (flow.at(offset).mnemonic() != "BAR") offset += binary::kInstructionBytes;
  const auto is_watched = [](binary::Instruction barrier) {
    return barrier.get(binary::field::kReadScoreboard) != binary::kNoScoreboard;
  };
  ASSERT_FALSE(is_watched(kernel.at(offset)));
  std::vector<binary::Instruction> analysed = kernel.instructions;
  watch_registers(analysed, flow, flow.at(offset).reads);
  EXPECT_TRUE(is_watched(analysed[offset / binary::kInstructionBytes]));
  std::vector<binary::Instruction> blind = kernel.instructions;
  add_missing_scoreboards(blind);
  EXPECT_TRUE(is_watched(blind[offset / binary::kInstructionBytes]));
}

// Three loads, on the scoreboards 0 to 2, in a loop whose last instruction awaits the second.
TEST(PendingWork, NamesOnlyTheScoreboardsThatMayGuardARegister) {
  namespace field = binary::field;
  std::vector<binary::Instruction> code(5);
  binary::SectionFlow flow{
      std::vector<binary::Operation>(code.size()),
      {{0, 16, {1}, {}, true}, {16, 64, {1, 2}, {0, 1}, true}, {64, 80, {}, {1}, true}}};
  for (unsigned index = 0; index < code.size(); ++index) {
    code[index].set(field::kStall, 2).set(field::kReadScoreboard, binary::kNoScoreboard);
    code[index].set(field::kWriteScoreboard, index < 3 ? index : binary::kNoScoreboard);
    flow.operations[index].writes = RegisterSet::range(10 + index, 1);
    flow.operations[index].reads = RegisterSet::range(20 + index, 1);
  }
  code[3].set(field::kWaitMask, 0b010);
  const auto guards_at = [&](uint32_t offset, unsigned number, const FunctionEdges& edges = {}) {
    return pending_work(code, flow, edges, {offset})
        .at(offset)
        .guarding(RegisterSet::range(number, 1));
  };
  EXPECT_EQ(guards_at(48, 11), 0b010U);
  EXPECT_EQ(guards_at(48, 21), 0b010U) << "a load reads its address late";
  EXPECT_EQ(guards_at(48, 30), 0U);
  EXPECT_EQ(guards_at(64, 11), 0U);
  EXPECT_EQ(guards_at(16, 12), 0b100U) << "from the loop's last turn";
  EXPECT_EQ(guards_at(64, 30, {.starts = {0}}), binary::kAllScoreboards & ~0b010U)
      << "a caller may have left work";
  flow.operations[0].transfer = binary::Transfer::kCall;
  EXPECT_EQ(guards_at(16, 30), binary::kAllScoreboards) << "and so may a callee";
  EXPECT_EQ(guards_at(16, 30, {.calls_of_settled = {0}}), 0U);

  flow.operations[4].transfer = binary::Transfer::kReturn;
  settle_edges(code, flow, {.starts = {0}}, 0b111110);
  EXPECT_EQ(code[0].get(field::kWaitMask), 0b111110U);
  EXPECT_EQ(code[1].get(field::kWaitMask), 0U) << "a loop must not wait in each turn";
  EXPECT_EQ(code[4].get(field::kWaitMask), 0b111110U);
}

TEST(Patcher, SkipsAndCountsWhatItCannotProveSafe) {
  REQUIRE_TOOL("nvdisasm");
  test::Analysed code("inlined_90a");
  const uint32_t wgmma = code.section_of("with_wgmma").index;
  const uint32_t unknown = code.section_of("with_frames").index;
  code.flow.erase(unknown);
  RegisterSet sums;
  for (const binary::Operation& operation : code.flow.at(wgmma).operations) {
    if (operation.mnemonic() == "HGMMA") sums |= operation.writes;
  }
  Patcher patcher(code.cubin, code.map, code.flow);
  const auto nothing = [](ProbeSite&) {};
  EXPECT_EQ(patcher.insert(wgmma, 32, {.fixed = sums}, nothing), Hazard::kRegistersInFlight);
  EXPECT_EQ(patcher.insert(wgmma, 32, {.fixed = RegisterSet::range(100, 1)}, nothing),
            Hazard::kTooFewRegisters);
  EXPECT_EQ(patcher.insert(unknown, 32, {}, nothing), Hazard::kNotAnalysed);
  EXPECT_EQ(patcher.insert(wgmma, 32, {.groups = {4, 4}}, nothing), std::nullopt);
  EXPECT_THAT(describe(patcher.finish()), testing::StartsWith("1 probes, 0 spilling, 3 skipped"));
}

}  // namespace
}  // namespace warpglass::instrument
