// The rewriter, on compiled kernels. nvdisasm says what the versions hold.
#include <gmock/gmock.h>

#include "base/error.h"
#include "base/files.h"
#include "binary/elf/functions.h"
#include "binary/flow/flow.h"
#include "instrument/experiments/costs.h"
#include "instrument/experiments/versions.h"
#include "support/tools.h"

namespace warpglass::test {
namespace {

using instrument::limiter::make_versions;
using instrument::limiter::Versions;
using testing::Contains;
using testing::HasSubstr;
using testing::Not;

uint32_t section_of(ByteView bytes, const std::string& kernel) {
  const binary::Cubin cubin(bytes);
  return binary::FunctionIndex(cubin).named(kernel)->section;
}

// The mnemonics of what can run, but for NOPs.
std::multiset<std::string> mnemonics(ByteView cubin, const std::string& kernel) {
  const uint32_t section = section_of(cubin, kernel);
  const binary::SectionFlow flow = binary::read_flow(cubin, {section}).at(section);
  std::multiset<std::string> found;
  for (const binary::BasicBlock& block : flow.blocks) {
    for (uint32_t at = block.begin; block.reachable && at < block.end; at += 16) {
      if (!flow.at(at).sass.starts_with("@!PT")) found.emplace(flow.at(at).mnemonic());
    }
  }
  found.erase("NOP");
  return found;
}

TEST(CostRemover, TakesOutOnlyWhatSteersNothing) {
  using instrument::limiter::Cost;
  using testing::Pair;
  REQUIRE_TOOL("nvdisasm");
  const Bytes cubin = read_file(LIMITER_CUBINS "/costs.cubin");
  instrument::limiter::CostRemover tallies(cubin, "tallies");
  const auto without = [&](Cost cost) {
    return mnemonics(tallies.without(std::array{cost}).value(), "tallies");
  };
  EXPECT_THAT(without(Cost::kBarriers), testing::AllOf(Not(Contains("BAR")), Contains("REDG")));
  EXPECT_THAT(without(Cost::kAtomics), testing::AllOf(Contains("BAR"), Not(Contains("REDG"))));
  EXPECT_FALSE(tallies.without(std::array{Cost::kDoubles}));
  EXPECT_THAT(tallies.facts(), Contains(Pair("look_up_share", 0)));

  instrument::limiter::CostRemover draws(cubin, "draws_slots");
  EXPECT_FALSE(draws.without(std::array{Cost::kAtomics}));
  EXPECT_THAT(instrument::limiter::CostRemover(cubin, "looks_up").facts(),
              testing::ElementsAre(Pair("integer_divisions", 1), Pair("look_up_share", 0.5),
                                   Pair("wide_divisions", 0)));
}

class LimiterVersions : public testing::Test {
 protected:
  void SetUp() override {
    REQUIRE_TOOL("nvdisasm");
    cubin_ = read_file(LIMITER_CUBINS "/kernels_90.cubin");
  }

  std::string refusal(const std::string& kernel) {
    try {
      make_versions(cubin_, kernel);
    } catch (const Error& error) {
      return error.what();
    }
    return "";
  }

  Bytes cubin_;
};

TEST_F(LimiterVersions, KeepTheDescriptorThatSm80sAccessesUseUnseen) {
  const Bytes cubin = read_file(LIMITER_CUBINS "/kernels_80.cubin");
  ASSERT_EQ(mnemonics(cubin, "increment").count("ULDC"), 1);
  EXPECT_EQ(
      mnemonics(make_versions(cubin, "increment").memory_only.cubin, "increment").count("ULDC"), 1);
}

void expect_split(const Bytes& cubin) {
  const Versions versions = make_versions(cubin, "compute");
  const auto full = mnemonics(cubin, "compute");
  const auto memory = mnemonics(versions.memory_only.cubin, "compute");
  const auto math = mnemonics(versions.math_only.cubin, "compute");
  for (const char* access : {"LDG", "STG"}) {
    EXPECT_EQ(memory.count(access), 1) << access;
    EXPECT_EQ(math.count(access), 0) << access;
  }
  EXPECT_GE(full.count("FFMA"), 16);
  EXPECT_EQ(math.count("FFMA"), full.count("FFMA"));
  EXPECT_EQ(memory.count("FFMA"), 0);
  EXPECT_EQ(memory.count("ISETP"), 0) << "the empty loops are left";
  EXPECT_EQ(versions.math_only.dropped_instructions, 2);
  EXPECT_EQ(versions.instructions, full.size());
}

TEST_F(LimiterVersions, SplitTheAccessesFromTheArithmetic) {
  expect_split(cubin_);
  expect_split(read_file(LIMITER_CUBINS "/kernels_80.cubin"));
}

TEST_F(LimiterVersions, KeepALoopOfAccessesWithItsBarriersAndSharedMemory) {
  const Versions versions = make_versions(cubin_, "exchange_in_block");
  const auto full = mnemonics(cubin_, "exchange_in_block");
  const auto common = mnemonics(versions.common.cubin, "exchange_in_block");
  for (const char* kept : {"BAR", "LDS", "STS", "ISETP"}) {
    EXPECT_EQ(common.count(kept), full.count(kept)) << kept;
  }
  EXPECT_THAT(common, Not(Contains("LDG")));
}

TEST_F(LimiterVersions, DifferOnlyInTheKernelsInstructions) {
  const Versions versions = make_versions(cubin_, "take_turns");
  const binary::ElfFile before(cubin_);
  const binary::ElfFile after(versions.memory_only.cubin);
  ASSERT_EQ(after.section_count(), before.section_count());
  for (uint32_t i = 0; i < before.section_count(); ++i) {
    EXPECT_EQ(after.section(i).data.size(), before.section(i).data.size());
    EXPECT_EQ(after.section(i).data == before.section(i).data,
              i != section_of(cubin_, "take_turns"));
  }
}

TEST_F(LimiterVersions, AreMadeWhereDataSteersNothing) {
  EXPECT_EQ(refusal("clamp_data"), "");
  EXPECT_THAT(mnemonics(make_versions(cubin_, "divide_index").memory_only.cubin, "divide_index"),
              Contains("CALL"));
}

TEST_F(LimiterVersions, AreDeclinedWithTheReason) {
  EXPECT_THAT(refusal("gather"),
              HasSubstr("loaded data decides its accesses to memory: LDG at 0x"));
  EXPECT_THAT(refusal("loop_on_data"), HasSubstr("loaded data decides its control flow"));
  EXPECT_THAT(refusal("wait_on_clock"), HasSubstr("the time decides its control flow"));
  EXPECT_THAT(refusal("print"), HasSubstr("printf"));
  EXPECT_THAT(refusal("absent"), HasSubstr("not in its module"));
}

}  // namespace
}  // namespace warpglass::test
