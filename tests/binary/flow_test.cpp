// Operands, blocks and liveness, against nvdisasm's own analysis where it has one.
#include <gmock/gmock.h>

#include <random>

#include "base/files.h"
#include "binary/flow/listing_cache.h"
#include "binary/flow/liveness.h"
#include "binary/flow/operands.h"
#include "images/analysed.h"
#include "images/images.h"
#include "support/scratch_folder.h"
#include "support/tools.h"

namespace warpglass::test {
namespace {

using binary::Operation;
using binary::RegisterSet;

constexpr RegisterSet kOfThreads = binary::kGeneralRegisters | binary::kPredicates;

class FlowOf : public testing::TestWithParam<std::string> {};

TEST_P(FlowOf, HasTheRegistersThatNvdisasmMarks) {
  REQUIRE_TOOL("nvdisasm");
  if (read_image(GetParam() + ".cubin").empty()) GTEST_SKIP() << "this toolkit is too old";
  const Analysed code(GetParam());
  size_t compared = 0;
  for (const auto& [name, all_marks] : marks_of(code.bytes)) {
    const binary::SectionFlow& flow = code.flow.at(code.cubin.elf().find_section(name));
    for (size_t index = 0; index < all_marks.size(); ++index) {
      const Operation& operation = flow.operations.at(index);
      const std::string_view mnemonic = operation.mnemonic();
      ASSERT_TRUE(operation.understood) << operation.sass;
      // It guesses at what a callee does, and overlooks packed predicates.
      if (mnemonic == "CALL" || mnemonic == "P2R" || mnemonic == "R2P") continue;
      const Marks& marks = all_marks[index];
      ASSERT_EQ(names_of(operation.reads & kOfThreads), names_of(marks.reads & kOfThreads))
          << operation.sass;
      ASSERT_EQ(names_of(operation.writes), names_of(marks.writes)) << operation.sass;
      ASSERT_EQ(names_of(marks.reads - operation.reads), "") << operation.sass;
      ++compared;
    }
  }
  EXPECT_GT(compared, 200U);
}

INSTANTIATE_TEST_SUITE_P(Images, FlowOf,
                         testing::Values("inlined_90a", "whole_75", "whole_80", "whole_120"),
                         [](const auto& info) { return info.param; });

TEST(Liveness, EqualsNvdisasmsInAKernelWithLoops) {
  REQUIRE_TOOL("nvdisasm");
  const Analysed code("inlined_90a");
  const uint32_t section = code.section_of("with_frames").index;
  const std::vector<RegisterSet> live = binary::Liveness(code.map, code.flow).in_section(section);
  const std::vector<Marks> all_marks = marks_of(code.bytes).at(".text.with_frames");
  size_t ours = 0;
  size_t theirs = 0;
  for (size_t index = 0; index + 1 < all_marks.size(); ++index) {
    RegisterSet expected = (all_marks[index].kept | all_marks[index].reads) & kOfThreads;
    expected.remove(1);  // it keeps the stack pointer to the end
    EXPECT_EQ(names_of(expected - live[index]), "") << "at instruction " << index;
    ours += (live[index] & kOfThreads).size();
    theirs += expected.size();
  }
  EXPECT_LE(ours, theirs + theirs / 4);
}

TEST(Liveness, ReachesIntoACalleeAndBack) {
  REQUIRE_TOOL("nvdisasm");
  const Analysed code("linked_90");
  const binary::Liveness liveness(code.map, code.flow);
  int calls = 0;
  for (const binary::CodeSection& section : code.map.sections) {
    for (const Site& site : section.sites) {
      const std::vector<RegisterSet> in_caller = liveness.in_section(section.index);
      const size_t at = site.offset / binary::kInstructionBytes;
      if (site.kind == SiteKind::kIndirectCall) {
        EXPECT_EQ(names_of(kOfThreads - in_caller[at]), "");
      }
      if (site.kind != SiteKind::kCall) continue;
      ++calls;
      const uint32_t home = code.map.functions[site.callee].section;
      const std::vector<RegisterSet> in_callee = liveness.in_section(home);
      EXPECT_EQ(names_of(in_callee[0] - in_caller[at]), "");
      const std::vector<Operation>& operations = code.flow.at(home).operations;
      for (size_t index = 0; index < operations.size(); ++index) {
        if (operations[index].transfer != binary::Transfer::kReturn) continue;
        EXPECT_EQ(names_of(in_caller[at + 1] - in_callee[index]), "");
      }
    }
  }
  EXPECT_GE(calls, 3);
}

std::string uses_of(const std::string& sass) {
  Operation operation{sass};
  binary::read_operands(operation);
  if (!operation.understood) return "anything";
  return names_of(operation.writes) + (operation.guarded ? " ?= " : " = ") +
         names_of(operation.reads);
}

TEST(Operands, AreKnownOfWhatNvdisasmDoesNotMark) {
  EXPECT_EQ(uses_of("P2R R7, PR, RZ, 0x5"), "R7 = P0 P2");
  EXPECT_EQ(uses_of("R2P PR, R6.B1, 0x3"), "P0 P1 = R6");
  EXPECT_EQ(uses_of("@!P1 CALL.ABS.NOINC R8 `(R2_P3)"), " ?= R8 R9 P1");
  EXPECT_EQ(uses_of("MOV R20, 32@lo((R7 + .L_x_0@srel))"), "R20 = ");
  EXPECT_EQ(uses_of("MOV R2, R3, 0x3"), "R2 ?= R3");
  EXPECT_EQ(uses_of("MOV R2, R[UR4+0x8]"), "anything");
  EXPECT_EQ(uses_of("NEWTHING R2, R3"), "anything");
}

TEST(Operands, SurviveAnyText) {
  std::mt19937 random(1);
  const std::vector<std::string> pieces{"HGMMA",      "HMMA",   "LDG", "R2P",  "VOTE", "ISETP",
                                        ".64x256x16", ".16816", ".E",  ".128", " ",    ", ",
                                        "R254",       "R999",   "UR",  "P6",   "@",    "[",
                                        "desc[",      "`(",     "32@", "0x",   "R",    "."};
  int understood = 0;
  for (int round = 0; round < 5000; ++round) {
    Operation operation{pieces[random() % 6]};
    for (unsigned left = random() % 10; left > 0; --left)
      operation.sass += pieces[random() % pieces.size()];
    binary::read_operands(operation);
    understood += operation.understood ? 1 : 0;
    ASSERT_FALSE((operation.reads | operation.writes).has(255)) << operation.sass;
  }
  EXPECT_GT(understood, 1000);
}

TEST(ListingCache, GivesBackWhatWasStoredForTheSameBytesUnlessDamaged) {
  const ScratchFolder folder;
  setenv("XDG_CACHE_HOME", folder.path().c_str(), 1);
  const binary::Listings listings{{7, {"MOV R2, R3", "EXIT"}}, {9, {"NOP"}}};
  const binary::ListingCache cache(view_of("one cubin"));
  cache.store(listings);
  EXPECT_EQ(cache.load(), listings);
  EXPECT_THAT(binary::ListingCache(view_of("another")).load(), testing::IsEmpty());

  const auto file = std::filesystem::directory_iterator(folder / "warpglass/code")->path();
  const Bytes whole = read_file(file);
  for (size_t at = 0; at < whole.size(); ++at) {
    Bytes damaged = whole;
    damaged[at] ^= 1;
    write_file(file, damaged);
    const binary::Listings loaded = cache.load();
    EXPECT_TRUE(loaded.empty() || loaded == listings) << "byte " << at;
  }
}

}  // namespace
}  // namespace warpglass::test
