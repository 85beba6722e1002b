#include <gmock/gmock.h>

#include "base/files.h"
#include "instrument/probes/packed_probes.h"
#include "instrument/probes/probed_cubin.h"
#include "record/probe_sources.h"
#include "support/scratch_folder.h"
#include "support/tools.h"

namespace warpglass::test {
namespace {

using instrument::AddressForm;
using testing::HasSubstr;
using testing::Not;

instrument::Trigger only_trigger(const std::string& sass, uint32_t wanted) {
  const auto triggers = instrument::triggers_at({.sass = sass}, wanted);
  EXPECT_EQ(triggers.size(), 1) << sass;
  return triggers.at(0);
}

TEST(Triggers, ReadEachFormOfAddress) {
  using namespace instrument::where;
  const auto load = only_trigger("@!P2 LDG.E.128 R4, desc[UR4][R6.64+-0x10]", kGlobal);
  EXPECT_EQ(load.address, (AddressForm{.base = 6, .base_is_pair = true, .offset = -16}));
  EXPECT_EQ(load.width, 16);
  EXPECT_EQ(load.conditions[0], (instrument::ProgramCondition{2, false, true}));
  EXPECT_EQ(only_trigger("STG.E.U8.SYS [R2.U32+UR8], R0", kGlobal).address,
            (AddressForm{.base = 2, .uniform = 8}));
  EXPECT_EQ(only_trigger("LDS.64 R2, [R9.X8+UR5+0x400]", kShared).address,
            (AddressForm{.base = 9, .scale = 8, .uniform = 5, .offset = 0x400}));
  EXPECT_TRUE(only_trigger("LD.E R0, desc[UR4][R4.64]", kShared).address.is_generic);
  EXPECT_EQ(only_trigger("LDSM.16.M88.2 R4, [R3]", kShared).lanes, 16);

  const char* const copy = "LDGSTS.E.BYPASS.128 [R5+0x80], desc[UR6][R2.64], P1";
  EXPECT_EQ(only_trigger(copy, kShared).address, (AddressForm{.base = 5, .offset = 0x80}));
  EXPECT_EQ(only_trigger(copy, kGlobal).address.base, 2);
  EXPECT_EQ(only_trigger(copy, kGlobal).conditions[1].number, 1);
  EXPECT_THAT(instrument::triggers_at({.sass = "HFMA2.MMA R6, -RZ, RZ, 0, 0"}, kFloatingPoint),
              testing::IsEmpty());
}

TEST(Triggers, KnowTheWaitsAndIssuesOfPipelines) {
  using namespace instrument::where;
  const std::map<std::string, uint32_t> places{
      {"BAR.SYNC.DEFER_BLOCKING 0x0", kBarrier | kWait},
      {"BAR.ARV 0x1, 0x100", 0},
      {"SYNCS.PHASECHK.TRANS64.TRYWAIT P0, [UR6], R4", kWait},
      {"SYNCS.ARRIVE.TRANS64.A1T0 RZ, [UR6+0x20], RZ", 0},
      {"WARPGROUP.DEPBAR.LE gsb0, 0x1", kWait},
      {"WARPGROUP.ARRIVE", 0},
      {"UTMALDG.2D [UR8], [UR4]", kAsyncCopy},
      {"UBLKCP.G.S [UR12], [UR14], UR16", kAsyncCopy},
      {"HMMA.1688.F32.BF16 R4, R8, R2, R4", kProduct}};
  for (const auto& [sass, expected] : places) {
    uint32_t found = 0;
    for (const auto& trigger :
         instrument::triggers_at({.sass = sass}, kBarrier | kWait | kAsyncCopy | kProduct))
      found |= trigger.where;
    EXPECT_EQ(found, expected) << sass;
  }
}

class RewritingWithProbes : public testing::TestWithParam<const char*> {};

TEST_P(RewritingWithProbes, KeepsTheOriginalCodeAndAddsWhatNvdisasmReads) {
  REQUIRE_TOOL("nvdisasm");
  static const auto files = instrument::unpack_probes(
      record::compile_probes({"cures,memory-trace", PROBE_TESTS "/probes/puzzles.cu"}));
  const Bytes bytes = read_file(std::string(PROBE_IMAGES "/") + GetParam());
  const auto result = instrument::add_user_probes(bytes, files, [](const std::string& symbol) {
    return symbol == "calling" || symbol == "columns";
  });
  ASSERT_EQ(result.kernels.size(), 2);
  const instrument::ProbedPart& columns = result.kernels.at("columns");
  EXPECT_EQ(columns.files[0].spans.size(), 3);  // its global accesses
  for (const FileSites& sites : columns.files) EXPECT_THAT(sites.skipped, testing::IsEmpty());

  const binary::Cubin before(bytes);
  const binary::Cubin after(result.image);
  for (const char* name : {".text.calling", ".text.columns", ".text.strided"}) {
    const Bytes& old_code = before.elf().section(before.elf().find_section(name)).data;
    const Bytes& new_code = after.elf().section(after.elf().find_section(name)).data;
    const bool is_probed = name != std::string(".text.strided");
    EXPECT_EQ(new_code.size() > 2 * old_code.size(), is_probed) << name;
    const int gate = is_probed ? 16 : 0;
    EXPECT_TRUE(std::equal(old_code.begin() + gate, old_code.end(), new_code.begin() + gate))
        << name;
  }

  const ScratchFolder folder;
  write_file(folder / "probed.cubin", result.image);
  const Captured listing =
      run_captured({{"nvdisasm", "--no-dataflow", "-c", folder / "probed.cubin"}});
  ASSERT_EQ(listing.status.code, 0) << listing.err;
  EXPECT_THAT(listing.out, Not(testing::ContainsRegex("INVALID|\\?\\?\\?")));
  for (const char* expected :
       {"MATCH.ANY.U64", "SHF.L.U64.HI", ".E.MAX.64", "SR_GLOBALTIMERLO", "QSPC.E.S"}) {
    EXPECT_THAT(listing.out, HasSubstr(expected));
  }
  EXPECT_EQ(result.has_any_attached, after.sm() == 90);
  EXPECT_EQ(listing.out.find("ULDC UR4, c[0x3][0x0]") != std::string::npos, after.sm() == 90);
}

INSTANTIATE_TEST_SUITE_P(Gpus, RewritingWithProbes,
                         testing::Values("probed-75.cubin", "probed-90.cubin"));

}  // namespace
}  // namespace warpglass::test
