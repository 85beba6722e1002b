// Which kernels' warps keep their stream in uniform registers.
#include <gmock/gmock.h>

#include "base/error.h"
#include "format/records.h"
#include "images/analysed.h"
#include "images/images.h"
#include "instrument/calls/moved_code.h"
#include "instrument/calls/rewriter.h"
#include "instrument/calls/warp_registers.h"
#include "support/tools.h"

namespace warpglass::instrument {
namespace {

class QuickProbes : public testing::Test {
 protected:
  void SetUp() override { REQUIRE_TOOL("nvdisasm"); }

  std::set<std::string> quick_kernels(const std::string& image) {
    const SiteTable table = rewrite_cubin(test::read_image(image), options).sites;
    EXPECT_EQ(format::decode_module(encode(format::Module{table, {1}})).sites, table);
    std::set<std::string> kernels;
    for (const Function& function : table.functions) {
      if (function.kind == FunctionKind::kKernel && function.has_quick_probes) {
        kernels.insert(function.symbol);
      }
    }
    return kernels;
  }

  // Makes the analysis say that the last section's first instruction writes that register.
  void pretend_use_of(binary::UniformRegister taken) {
    options.read_flow = [taken](ByteView cubin, const std::vector<uint32_t>& sections) {
      binary::ModuleFlow flow = test::read_flow_apart(cubin, sections);
      flow.rbegin()->second.operations[0].writes |= operands(taken);
      return flow;
    };
  }

  RewriteOptions options{.probes = ProbeKind::kQuick, .read_flow = test::read_flow_apart};
};

TEST_F(QuickProbes, AreForKernelsThatMakeCallsOrShareFunctions) {
  const std::set<std::string> whole = quick_kernels("whole_90.cubin");
  EXPECT_FALSE(whole.empty());
  EXPECT_FALSE(whole.contains("without_calls"));
  EXPECT_TRUE(quick_kernels("direct_90.cubin").contains("without_calls"));
  EXPECT_THAT(quick_kernels("whole_80.cubin"), testing::IsEmpty());
}

TEST_F(QuickProbes, AreNotForCodeThatMayCallAnotherModule) {
  EXPECT_THAT(quick_kernels("linked_90.cubin"), testing::IsEmpty());
}

TEST_F(QuickProbes, YieldToCodeThatUsesTheirRegisters) {
  const size_t all = quick_kernels("whole_90.cubin").size();
  for (const binary::UniformRegister other : {warp::kCursor + -1, binary::UniformRegister{62}}) {
    pretend_use_of(other);
    EXPECT_EQ(quick_kernels("whole_90.cubin").size(), all);
  }
  for (const int word : {0, 61 - warp::kCursor.number}) {
    pretend_use_of(warp::kCursor + word);
    EXPECT_EQ(quick_kernels("whole_90.cubin").size(), all - 1);
    EXPECT_THAT(quick_kernels("direct_90.cubin"), testing::IsEmpty());
  }
}

TEST_F(QuickProbes, StandInLineAndAreReachedWithoutADetour) {
  const Bytes image = rewrite_cubin(test::read_image("direct_90.cubin"), options).image;
  const binary::Cubin before(test::read_image("direct_90.cubin"));
  const binary::Cubin after(image);
  const uint32_t kernel = after.elf().find_section(".text.with_calls");
  const auto code = test::disassemble(after.elf().section(kernel).data, 90);
  size_t calls = 0;
  for (const binary::Relocation& relocation : after.relocations(kernel)) {
    const Elf64_Sym& symbol = after.symbols()[relocation.symbol].entry;
    const size_t at = relocation.offset / 16;
    if (code.at(at).find("CALL.ABS") == std::string::npos || symbol.st_shndx == SHN_UNDEF) continue;
    ++calls;
    EXPECT_THAT(std::span(code).subspan(at - 6, 6),
                testing::Contains(testing::HasSubstr("STG.E.128")));
    EXPECT_GE(relocation.addend, before.elf().section(symbol.st_shndx).data.size());
  }
  EXPECT_GT(calls, 0U);
}

TEST_F(QuickProbes, WriteBriefRecordsOnlyIfTheyHaveTwoMoreRegisters) {
  const auto image_with = [&](ProbeKind kind) {
    options.probes = kind;
    return rewrite_cubin(test::read_image("direct_90.cubin"), options).image;
  };
  EXPECT_NE(image_with(ProbeKind::kBrief), image_with(ProbeKind::kQuick));
  pretend_use_of(warp::kLastHighTime);
  options.probes = ProbeKind::kBrief;
  EXPECT_THAT(quick_kernels("direct_90.cubin"), testing::IsEmpty());
}

TEST_F(QuickProbes, CanFoldRealFunctionsOnlyIfTheyCountAndHaveTheRegisters) {
  const auto members = [&] {
    std::vector<std::string> names;
    for (const FoldGroup& group :
         rewrite_cubin(test::read_image("direct_90.cubin"), options).fold_groups) {
      for (const FoldGroup::Member& member : group.members) names.push_back(member.symbol);
    }
    return names;
  };
  options.wish_for = [](const FoldGroup::Member& member) {
    return member.symbol.find("branching") != std::string::npos ? FoldWish::kFold
           : member.symbol.find("__cuda") != std::string::npos  ? FoldWish::kKeep
                                                                : FoldWish::kNone;
  };
  EXPECT_THAT(members(), testing::IsEmpty());
  options.probes = ProbeKind::kCounting;
  EXPECT_THAT(members().at(0), testing::HasSubstr("branching"));
  EXPECT_THAT(members(), testing::Not(testing::Contains(testing::HasSubstr("__cuda"))));
  pretend_use_of(warp::counter(warp::kCounters - 1));
  EXPECT_THAT(members(), testing::IsEmpty());
  EXPECT_THAT(quick_kernels("direct_90.cubin"), testing::Not(testing::IsEmpty()));
}

TEST_F(QuickProbes, LeaveNoLossWhereNvdisasmIsMissing) {
  options.read_flow = [](ByteView, const std::vector<uint32_t>&) -> binary::ModuleFlow {
    fail("no nvdisasm");
  };
  const Bytes cubin = test::read_image("direct_90.cubin");
  const RewrittenCubin result = rewrite_cubin(cubin, options);
  EXPECT_THAT(result.inlining_losses, testing::IsEmpty());
  EXPECT_EQ(result.image, rewrite_cubin(cubin, {}).image);
}

}  // namespace
}  // namespace warpglass::instrument
