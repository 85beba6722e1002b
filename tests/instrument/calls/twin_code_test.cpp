// Keeping the original code beside that with probes, and the constant that gates read.
#include <gmock/gmock.h>

#include "binary/elf/cubin.h"
#include "images/images.h"
#include "instrument/calls/moved_code.h"
#include "instrument/calls/rewriter.h"
#include "support/tools.h"

namespace warpglass::instrument {
namespace {

using ::testing::HasSubstr;

const Bytes& section_named(const binary::Cubin& cubin, const std::string& name) {
  return cubin.elf().section(cubin.elf().find_section(name)).data;
}

using KeepingTheOriginal = testing::TestWithParam<std::string>;

TEST_P(KeepingTheOriginal, ChangesOnlyTheFirstInstructionOfEachKernel) {
  const Bytes bytes = test::read_image(GetParam() + ".cubin");
  const binary::Cubin before(bytes);
  const binary::Cubin after(rewrite_cubin(bytes, {.keep_original = true}).image);
  const binary::CodeMap map = map_code(before);
  ASSERT_GE(map.sections.size(), 2);
  for (const binary::CodeSection& section : map.sections) {
    const Bytes& old_code = before.elf().section(section.index).data;
    const Bytes& new_code = after.elf().section(section.index).data;
    ASSERT_GT(new_code.size(), 2 * old_code.size());
    const int gate = section.is_kernel ? 16 : 0;
    EXPECT_TRUE(std::equal(old_code.begin() + gate, old_code.end(), new_code.begin() + gate));
  }
}

TEST_P(KeepingTheOriginal, LeadsToTheEntryProbeAndBackFromThere) {
  REQUIRE_TOOL("nvdisasm");
  const Bytes image =
      rewrite_cubin(test::read_image(GetParam() + ".cubin"), {.keep_original = true}).image;
  EXPECT_THAT(test::run_on({"nvdisasm", "-ndf"}, image), HasSubstr("SR_GLOBALTIMERLO"));
  const binary::Cubin after(image);
  const auto code = test::disassemble(section_named(after, ".text.with_calls"), after.sm());
  size_t at = 0;
  for (int jumps = 0; jumps < 3; ++jumps) {  // to the gate, to the twin, and to its trampoline
    ASSERT_THAT(code.at(at), testing::StartsWith("BRA 0x"));
    at = test::target_of(code[at]);
  }
  const auto back = std::find(code.begin() + static_cast<int64_t>(at), code.end(), "BRA 0x10");
  ASSERT_NE(back, code.end());
  EXPECT_THAT(back[-1], testing::StartsWith("LDC R1, c[0x0][0x28]"));
}

INSTANTIATE_TEST_SUITE_P(Build, KeepingTheOriginal, testing::Values("whole_90", "direct_90"),
                         [](const auto& info) { return info.param; });

TEST(Twins, AreLeftOutWithPointersFromOtherModulesAndOnUntriedGpus) {
  for (const char* name : {"linked_90.cubin", "whole_75.cubin"}) {
    const Bytes bytes = test::read_image(name);
    EXPECT_EQ(rewrite_cubin(bytes, {.keep_original = true}).image, rewrite_cubin(bytes, {}).image);
  }
}

TEST(ConstantWords, FollowTheModulesOwnUntilTheBankIsFull) {
  binary::Cubin cubin(test::read_image("whole_90.cubin"));
  ASSERT_EQ(cubin.elf().find_section(".nv.constant3"), 0);
  EXPECT_EQ(cubin.add_constant_word("first"), 0);
  cubin.elf().section(cubin.elf().find_section(".nv.constant3")).data.resize(65529, 7);
  EXPECT_EQ(cubin.add_constant_word("last"), 65532);
  EXPECT_EQ(cubin.add_constant_word("too_many"), std::nullopt);

  const Bytes image = cubin.elf().serialize();
  const binary::Cubin reread(image);
  const Bytes& bank = section_named(reread, ".nv.constant3");
  ASSERT_EQ(bank.size(), 65536);
  EXPECT_EQ(bank[65528], 7);
  EXPECT_EQ(load<uint32_t>(bank, 65532), 0);
  EXPECT_EQ(reread.symbols().back().name, "last");
  REQUIRE_TOOL("cuobjdump");
  EXPECT_THAT(test::run_on({"cuobjdump", "-res-usage"}, image), HasSubstr("CONSTANT[3]:65536"));
}

}  // namespace
}  // namespace warpglass::instrument
