// Each instruction that the assembler writes, as NVIDIA's disassembler reads it.

#include <set>

#include <gmock/gmock.h>

#include "base/error.h"
#include "binary/elf/cubin.h"
#include "binary/flow/code_map.h"
#include "binary/sass/assembler.h"
#include "binary/sass/opcodes.h"
#include "images/images.h"
#include "instrument/patching/scoreboards.h"
#include "support/tools.h"

namespace warpglass::binary {
namespace {

using ::testing::Contains;
using ::testing::ElementsAreArray;
using ::testing::HasSubstr;

std::vector<std::string> listing(Assembler& code) {
  std::vector<std::string> lines = test::disassemble(bytes_of(code.finish()), code.arch().sm);
  std::erase(lines, "NOP");
  return lines;
}

class Encodings : public ::testing::TestWithParam<uint32_t> {
 protected:
  void SetUp() override {
    REQUIRE_TOOL("nvdisasm");
    if (test::read_image(fmt::format("whole_{}.cubin", GetParam())).empty()) {
      GTEST_SKIP() << "this toolkit is too old for that GPU";
    }
  }
  Assembler code{architecture(GetParam()), 0};
};

TEST_P(Encodings, OfArithmetic) {
  code.move({4}, 0x12345678U);
  code.when(!Predicate{2}).move({5}, Register{6});
  code.add({4}, {5}, 7U);
  code.subtract({4}, {5}, {6});
  code.multiply_add({4}, {5}, Register{6}, {7});
  code.multiply_add({4}, {5}, 24U, {7});
  code.index({8}, {5}, 48, {10});
  code.bit_and({4}, {5}, 0xffU);
  code.bit_and({4}, {5}, Register{6});
  code.select_bits({4}, 0xff00, {5}, {6});
  code.shift_add({4}, {5}, 24, 9U);
  code.shift_right({4}, {5}, 18);
  code.rotate_right({4}, {5}, {6});
  code.compare({1}, {4}, Compare::kAtLeast, Register{5}, !Predicate{0});
  code.compare({2}, {4}, Compare::kNotEqual, 9U);
  code.compare({2}, {4}, Compare::kEqual, kZero);
  code.compare({2}, {4}, Compare::kGreater, kZero);
  code.compare_signed({3}, {4}, Compare::kLess, kZero, {1});
  const std::string carries = GetParam() >= 100 ? "PT, PT, " : "";
  EXPECT_THAT(listing(code), ElementsAreArray<std::string>({
                                 "MOV R4, 0x12345678",
                                 "@!P2 MOV R5, R6",
                                 "IADD3 R4, " + carries + "R5, 0x7, RZ",
                                 "IADD3 R4, " + carries + "-R6, R5, RZ",
                                 "IMAD R4, R5, R6, R7",
                                 "IMAD R4, R5, 0x18, R7",
                                 "IMAD.WIDE.U32 R8, R5, 0x30, R10",
                                 "LOP3.LUT R4, R5, 0xff, RZ, 0xc0, !PT",
                                 "LOP3.LUT R4, R5, R6, RZ, 0xc0, !PT",
                                 "LOP3.LUT R4, R5, 0xff00, R6, 0xe2, !PT",
                                 "LEA R4, R5, 0x9, 0x18",
                                 "SHF.R.U32.HI R4, RZ, 0x12, R5",
                                 "SHF.R.W.U32 R4, R5, R6, R5",
                                 "ISETP.GE.U32.AND P1, PT, R4, R5, !P0",
                                 "ISETP.NE.U32.AND P2, PT, R4, 0x9, PT",
                                 "ISETP.EQ.U32.AND P2, PT, R4, RZ, PT",
                                 "ISETP.GT.U32.AND P2, PT, R4, RZ, PT",
                                 "ISETP.LT.AND P3, PT, R4, RZ, P1",
                             }));
}

TEST_P(Encodings, OfWarpOperationsAndSpecialRegisters) {
  code.ballot({7}, !Predicate{3});
  code.any_lane({1}, {2});
  code.fence(Scope::kGpu);
  code.fence(Scope::kSystem);
  code.save_predicates({10});
  code.restore_predicates({10});
  for (const Special which :
       {Special::kThreadX, Special::kThreadY, Special::kThreadZ, Special::kBlockX, Special::kBlockY,
        Special::kBlockZ, Special::kLanesBelow, Special::kSm, Special::kVirtualId}) {
    code.read_special({4}, which);
  }
  code.read_timer({6});
  EXPECT_THAT(listing(code),
              ElementsAreArray({"VOTE.ANY R7, PT, !P3", "VOTE.ANY P1, P2", "MEMBAR.ALL.GPU",
                                "ERRBAR", "MEMBAR.ALL.SYS", "ERRBAR", "P2R R10, PR, RZ, 0x7f",
                                "R2P PR, R10, 0x7f", "S2R R4, SR_TID.X", "S2R R4, SR_TID.Y",
                                "S2R R4, SR_TID.Z", "S2R R4, SR_CTAID.X", "S2R R4, SR_CTAID.Y",
                                "S2R R4, SR_CTAID.Z", "S2R R4, SR_LTMASK", "S2R R4, SR_VIRTUALSMID",
                                "S2R R4, SR_VIRTID", "CS2R R6, SR_GLOBALTIMERLO"}));
}

TEST(UniformEncodings, AreReadAsMeant) {
  REQUIRE_TOOL("nvdisasm");
  Assembler code(architecture(90), 0);
  code.move({4}, UniformRegister{62});
  code.compare({1}, kZero, Compare::kEqual, UniformRegister{41}, {2});
  code.move_uniform({45}, UniformRegister{44});
  code.move_uniform({45}, Register{7});
  code.move_uniform({45}, 6U);
  code.add_uniform({44}, {43}, -1U);
  code.ballot_uniform({47}, !Predicate{3});
  code.has_bits_outside({2}, {5}, UniformRegister{61});
  EXPECT_THAT(
      listing(code),
      ElementsAreArray({"MOV R4, UR62", "ISETP.EQ.U32.AND P1, PT, RZ, UR41, P2", "UMOV UR45, UR44",
                        "R2UR UR45, R7", "UMOV UR45, 0x6", "UIADD3 UR44, UR43, -0x1, URZ",
                        "VOTEU.ANY UR47, UPT, !P3", "LOP3.LUT P2, RZ, R5, UR61, RZ, 0x30, !PT"}));
}

TEST_P(Encodings, OfMemoryAccesses) {
  code.load_constant({11}, 0x37c);
  code.load_local({8}, {{11}, -16}, 2);
  code.store_local({kStackPointer, 8}, {4}, 1);
  code.load_global({4}, {{8}, 4}, 1);
  code.load_global({4}, {{8}}, 2, Scope::kSystem);
  code.when({0}).load_global({12}, {{8}, 0x80}, 4);
  code.store_global({{8}, 0x80}, {4}, 4);
  code.store_global({{8}}, {4}, 2, Scope::kSystem);
  code.load_global({4}, {{8}}, 4, Scope::kSm);
  code.atomic_add({5}, {{8}}, {6}, 1);
  code.atomic_add({4}, {{8}, 0x2080}, {6}, 2, Scope::kSystem);
  EXPECT_THAT(listing(code), ElementsAreArray({
                                 "LDC R11, c[0x0][0x37c]",
                                 "LDL.64 R8, [R11+-0x10]",
                                 "STL [R1+0x8], R4",
                                 "LDG.E.STRONG.GPU R4, [R8+0x4]",
                                 "LDG.E.64.STRONG.SYS R4, [R8]",
                                 "@P0 LDG.E.128.STRONG.GPU R12, [R8+0x80]",
                                 "STG.E.128.STRONG.GPU [R8+0x80], R4",
                                 "STG.E.64.STRONG.SYS [R8], R4",
                                 "LDG.E.128.STRONG.SM R4, [R8]",
                                 "ATOMG.E.ADD.STRONG.GPU PT, R5, [R8], R6",
                                 "ATOMG.E.ADD.64.STRONG.SYS PT, R4, [R8+0x2080], R6",
                             }));
}

TEST_P(Encodings, OfJumpsInBothDirections) {
  const Assembler::Label far = code.new_label();
  code.when(!Predicate{1}).jump(far);
  code.idle(15 * 299);
  code.place(far);
  code.jump_to_offset(0x10);
  EXPECT_THAT(listing(code), ElementsAreArray({"@!P1 BRA 0x12c0", "BRA 0x10"}));
}

TEST_P(Encodings, OfLaunchConstantsAreTheCompilers) {
  const Cubin cubin(test::read_image(fmt::format("whole_{}.cubin", GetParam())));
  const Section& text = cubin.elf().section(cubin.elf().find_section(".text.without_calls"));
  const std::vector<std::string> lines = test::disassemble(text.data, GetParam());
  const LaunchConstants& constants = code.arch().constants;
  const size_t entry = GetParam() == 87 ? 20 : 0;  // after its prologue
  EXPECT_THAT(lines[entry], HasSubstr(fmt::format("c[0x0][{:#x}]", constants.stack_top)));
  for (const uint16_t offset : {constants.block_dim, constants.grid_dim, constants.grid_id}) {
    EXPECT_THAT(lines, Contains(::testing::AnyOf(
                           HasSubstr(fmt::format("c[0x0][{:#x}]", offset)),
                           HasSubstr(offset == 0 ? "c[0x0][RZ]" : "no other spelling"))));
  }
}

INSTANTIATE_TEST_SUITE_P(Sm, Encodings, ::testing::ValuesIn(test::supported_architectures()),
                         ::testing::PrintToStringParamName());

bool waits_for(Instruction later, Instruction earlier, Field scoreboard) {
  const uint64_t number = earlier.get(scoreboard);
  return number != kNoScoreboard && (later.get(field::kWaitMask) >> number & 1) != 0;
}

TEST(Scheduling, WaitsForWhatAnInstructionNeedsAndNoMore) {
  Assembler code(architecture(90), 0);
  code.store_local({kStackPointer}, {4}, 2);
  code.load_constant({8}, 0);
  code.move({5}, kZero);
  code.compare({0}, {8}, Compare::kEqual, kZero);
  code.when({0}).move({9}, kZero);
  code.load_constant({10}, 0);
  code.jump_to_offset(0);
  const std::vector<Instruction> made = code.finish();
  ASSERT_EQ(made.size(), 7);
  EXPECT_TRUE(waits_for(made[2], made[0], field::kReadScoreboard));
  EXPECT_FALSE(waits_for(made[2], made[1], field::kWriteScoreboard));
  EXPECT_TRUE(waits_for(made[3], made[1], field::kWriteScoreboard));
  EXPECT_EQ(made[3].get(field::kStall), 13);
  EXPECT_TRUE(waits_for(made[6], made[5], field::kWriteScoreboard));
}

// The compiler has been seen only to give these a scoreboard, but nothing promises that.
TEST(Scheduling, AFloatingPointAtomicGetsAScoreboardAsAnIntegerOneDoes) {
  Instruction global{0x00000009020479a3, 0x00016800081ef3c4};   // ATOMG.E.ADD.F32 PT, R4, [R2], R9
  Instruction generic{0x0000000502ff79a2, 0x0041e4000810f3c4};  // ATOM.E.ADD.F32 P0, RZ, [R2], R5
  std::vector<Instruction> code{global.set(field::kWriteScoreboard, kNoScoreboard),
                                generic.set(field::kReadScoreboard, kNoScoreboard)};
  instrument::add_missing_scoreboards(code);
  EXPECT_NE(code[0].get(field::kWriteScoreboard), kNoScoreboard);
  EXPECT_NE(code[1].get(field::kReadScoreboard), kNoScoreboard);
}

TEST_P(Encodings, HaveTheFactsOfTheMnemonicsThatNvdisasmGives) {
  std::set<uint64_t> seen;
  std::vector<Instruction> samples;
  for (const char* name : {"whole", "abilities"}) {
    const Bytes image = test::read_image(fmt::format("{}_{}.cubin", name, GetParam()));
    if (image.empty()) continue;
    for (const CodeSection& section : map_code(Cubin(image)).sections) {
      std::ranges::copy_if(
          section.instructions, std::back_inserter(samples), [&](Instruction each) {
            const bool transfers = each.get(field::kOperation) >> 5 == operation::kBranch >> 5;
            return !transfers && seen.insert(each.get(field::kOperation)).second;
          });
    }
  }
  const std::vector<std::string> lines = test::disassemble(bytes_of(samples), GetParam());
  ASSERT_EQ(lines.size(), samples.size());
  int known = 0;
  for (size_t at = 0; at < lines.size(); ++at) {
    const size_t start = lines[at].starts_with('@') ? lines[at].find(' ') + 1 : 0;
    const OpcodeFacts& by_name =
        facts_of(lines[at].substr(start, lines[at].find_first_of(". ", start) - start));
    if (facts_of(samples[at]) == OpcodeFacts() && by_name.space == MemorySpace::kNone) continue;
    EXPECT_TRUE(facts_of(samples[at]) == by_name) << lines[at];
    ++known;
  }
  EXPECT_GE(known, 5);
}

TEST(Scheduling, TheLastUnwatchedAccessBeforeAnExitGetsAScoreboard) {
  const Instruction shared_store{0x0000000403007388, 0x000fe20000000800};  // STS [R3], R4
  const Instruction shared_load{0x0000000003067984, 0x000fe20000000800};   // LDS R6, [R3]
  const Instruction exit{0x000000000000094d, 0x000fea0003800000};          // @P0 EXIT
  std::vector<Instruction> code{shared_load, shared_store, shared_load, shared_store, exit};
  instrument::add_missing_scoreboards(code);
  EXPECT_EQ(code[0], shared_load);
  EXPECT_EQ(code[1], shared_store);
  EXPECT_NE(code[2].get(field::kWriteScoreboard), kNoScoreboard);
  EXPECT_NE(code[3].get(field::kReadScoreboard), kNoScoreboard);
  EXPECT_EQ(code[3].get(field::kStall), 2);
  EXPECT_EQ(code[4], exit);
}

}  // namespace
}  // namespace warpglass::binary
