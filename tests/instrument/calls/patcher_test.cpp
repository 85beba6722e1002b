#include "instrument/patching/patcher.h"

#include <gmock/gmock.h>

#include "binary/elf/resources.h"
#include "images/analysed.h"
#include "images/images.h"
#include "instrument/patching/allocation.h"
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
    std::string original = old_code[index];
    while (original.find(".reuse") != std::string::npos) original.erase(original.find(".reuse"), 6);
    if (new_code[index] == original) continue;
    ASSERT_THAT(new_code[index], testing::StartsWith("BRA 0x"));
    auto at = new_code.begin() + std::stol(new_code[index].substr(4), nullptr, 16) / 16;
    while (at != new_code.end() && *at != original) ++at;
    ASSERT_NE(at, new_code.end()) << original;
    if (index > 0) {
      EXPECT_EQ(at[1], fmt::format("BRA {:#x}", 16 * (index + 1))) << original;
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
  const auto load =
      warpglass::load<binary::Instruction>(code.cubin.elf().section(kernel.index).data, offset);
  EXPECT_NE(load.get(binary::field::kWriteScoreboard), binary::kNoScoreboard);
  EXPECT_GE(load.get(binary::field::kStall), 2U);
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
