#include <fmt/format.h>

#include "analysis/source/helpers.h"
#include "analysis/tables.h"
#include "binary/elf/functions.h"
#include "binary/sass/nvdisasm.h"
#include "profile/source/sources.h"
#include "support/tools.h"

namespace warpglass::test {
namespace {

using binary::InstructionKind;
using testing::HasSubstr;

// The line of the test's kernels that ends in this comment.
binary::SourceLine marked_line(const std::string& mark) {
  for (const char* file : {SOURCE_KERNELS "/resources.cu", SOURCE_KERNELS "/inlined.cuh"}) {
    const std::vector<std::string> lines = lines_of(read_text(file));
    for (uint32_t i = 0; i < lines.size(); ++i) {
      if (lines[i].ends_with("// " + mark)) return {file, i + 1};
    }
  }
  return {};
}

// Samples at chosen instructions of the kernel `tiled`, which nvdisasm's text picks out.
class SampledTiled : public testing::Test {
 protected:
  void SetUp() override {
    REQUIRE_TOOL("nvdisasm");
    const binary::Cubin parsed(cubin);
    code = binary::disassemble("nvdisasm", cubin,
                               {binary::FunctionIndex(parsed).named("tiled")->symbol})
               .at(".text.tiled");
    write_sampled_process(
        folder / "a.wgc", cubin, "tiled",
        {{"tiled", offset_of("STS"), {{"long_scoreboard", 600}, {"selected", 10}}, 4, 128},
         {"tiled", offset_of("BAR") + 16, {{"barrier", 200}}},
         {"tiled", offset_of("FSETP"), {{"short_scoreboard", 100}}},
         {"tiled", offset_of("RED"), {{"lg_throttle", 50}, {"of_a_later_gpu", 5}}},
         {"$tiled$_Z4leaff", 0, {{"no_instructions", 30}}},
         {"vprintf", 32, {{"wait", 5}}}});
    break_nvdisasm();
  }

  [[nodiscard]] uint32_t offset_of(const std::string& mnemonic) const {
    uint32_t index = 0;
    while (!code.at(index).sass.starts_with(mnemonic)) ++index;
    return 16 * index;
  }

  std::vector<Row> table(std::string_view name) {
    if (!report) report.emplace(folder.path());
    return rows_of(report_tables(*report), name);
  }

  Row line(const std::string& mark) {
    const binary::SourceLine source = marked_line(mark);
    return row_with(table("source_lines"),
                    {{"file", source.file}, {"line", std::to_string(source.line)}});
  }

  // The real one is slow to start.
  void break_nvdisasm() {
    write_file(tools / "nvdisasm", view_of("#!/bin/sh\necho out of order >&2; exit 3"));
    std::filesystem::permissions(tools / "nvdisasm", std::filesystem::perms::owner_all);
    setenv("PATH", tools.path().c_str(), 1);
  }

  void mend_nvdisasm() { setenv("PATH", real_path.c_str(), 1); }
  void TearDown() override { mend_nvdisasm(); }

  const std::string real_path = environment_value("PATH");
  ScratchFolder folder, tools;
  Bytes cubin = read_file(resources_cubin(90).path);
  std::vector<binary::Disassembled> code;
  std::optional<analysis::Report> report;
};

TEST_F(SampledTiled, EveryTableHasAllSamples) {
  for (const char* name : {"source_kernels", "source_files", "source_functions", "source_lines",
                           "source_instructions"}) {
    int samples = 0;
    int stalls = 0;
    for (const Row& row : table(name)) {
      samples += std::stoi(row.at("samples"));
      for (const auto& [column, cell] : row)
        stalls += column.starts_with("stall_") ? std::stoi(cell) : 0;
    }
    EXPECT_EQ(samples, 1000) << name;
    EXPECT_EQ(stalls, 1000) << name;
  }
}

TEST_F(SampledTiled, SamplesCountAtTheUsersLinesAndFunctions) {
  EXPECT_EQ(line("consumer")["stall_long_scoreboard"], "600");
  EXPECT_EQ(line("consumer")["thread_executed"], "128");
  EXPECT_EQ(line("atomic")["stall_lg_throttle"], "50");  // not in the toolkit's atomicAdd
  EXPECT_EQ(line("atomic")["stall_other"], "5");
  EXPECT_EQ(line("fetch")["function"], "fetch(float const*, int)");
  const std::vector<Row> functions = table("source_functions");
  EXPECT_EQ(row_with(functions, {{"function", "leaf(float)"}})["stall_no_instruction"], "30");
  EXPECT_EQ(row_with(functions, {{"function", "vprintf"}})["file"], "null");
  EXPECT_EQ(row_with(functions, {{"function", "gather(float const*, int const*, int)"}})["inlined"],
            "true");
}

TEST_F(SampledTiled, InlinedCodeAlsoCountsWhereItIsCalled) {
  std::filesystem::remove(folder / "a.wgc");
  write_sampled_process(folder / "a.wgc", cubin, "tiled",
                        {{"tiled", offset_of("LDG.E.CONSTANT"), {{"wait", 9}}}});
  EXPECT_EQ(line("fetch")["samples"], "9");
  for (const char* mark : {"gather", "call"}) {
    EXPECT_EQ(line(mark)["samples"], "0");
    EXPECT_EQ(line(mark)["inclusive_samples"], "9");
  }
  EXPECT_EQ(
      row_with(table("source_files"), {{"file", marked_line("call").file}})["inclusive_samples"],
      "9");
}

TEST_F(SampledTiled, AStallIsChargedToWhatItWaitsFor) {
  Row store = row_with(table("source_instructions"), {{"samples", "610"}});
  EXPECT_EQ(store["waits_for"], std::to_string(offset_of("LDG.E.CONSTANT")));
  const analysis::SourcePage& page = *analysis::find_page(report->sources(), "tiled");
  EXPECT_THAT(*hottest_line(page, "long_scoreboard"),
              testing::FieldsAre(marked_line("fetch"), 1.0));
  EXPECT_EQ(hottest_line(page, "barrier")->source, marked_line("barrier"));
  EXPECT_EQ(hottest_line(page, "")->share, 0.6);
  EXPECT_EQ(hottest_line(page, InstructionKind::kGlobal)->source, marked_line("fetch"));
  EXPECT_EQ(hottest_line(page, InstructionKind::kShared)->source, marked_line("shared"));
  EXPECT_FALSE(hottest_line(page, InstructionKind::kLocal));
  EXPECT_FALSE(hottest_line(page, "membar"));
}

TEST_F(SampledTiled, SavedSassOpensWhereNvdisasmDoesNotWork) {
  const std::vector<std::string> to_csv{"export", folder.path(), "--format",
                                        "csv",    "--table",     "source_instructions"};
  EXPECT_THAT(run_warpglass(to_csv).out, testing::Not(HasSubstr("STS")));
  EXPECT_THAT(run_warpglass({"report", "--json", folder.path()}).out,
              HasSubstr("SASS text and live registers are missing: nvdisasm failed with status 3"));

  mend_nvdisasm();
  profile::save_sources(folder.path());
  break_nvdisasm();
  EXPECT_EQ(profile::load_sources(folder.path()).listings.size(), 1U);  // of four sections
  const binary::Disassembled& store = code[offset_of("STS") / 16];
  EXPECT_THAT(run_warpglass(to_csv).out, HasSubstr(store.sass));
  EXPECT_EQ(row_with(table("source_instructions"), {{"sass", store.sass}})["live_registers"],
            std::to_string(store.live_registers.value()));
  EXPECT_THAT(
      run_warpglass({"report", folder.path()}).out,
      testing::ContainsRegex("61% +long_scoreboard 98% +resources.cu:[0-9]+ +tile.threadIdx"));
}

TEST_F(SampledTiled, DamagedCodeLosesNoSample) {
  profile::Profile profile = profile::open_profile(folder.path());
  for (uint32_t seed = 0; seed < 150; ++seed) {
    profile.measurements.sampled[0].cubin = std::make_shared<Bytes>(damaged(cubin, seed));
    EXPECT_EQ(analysis::source_pages(profile).pages.at(0).total.samples, 1000U) << seed;
  }
}

TEST(SampledOnAGpu, EachScoreboardStallIsChargedToAnAccess) {
  const profile::Profile profile =
      profile::open_profile(PROJECT_FOLDER "/tests/analysis/source/bottlenecks-samples.wgp");
  const analysis::SourcePages pages = analysis::source_pages(profile);
  const size_t stall = analysis::sampled_stall_index("long_scoreboard");
  uint64_t recorded = 0;
  for (const profile::SampledKernel& kernel : profile.measurements.sampled) {
    for (auto instruction : kernel.instructions) recorded += instruction.stalls["long_scoreboard"];
  }
  uint64_t charged = 0;
  for (const analysis::SourcePage& page : pages.pages) {
    EXPECT_EQ(page.note, "");
    for (const analysis::SourceInstruction& instruction : page.instructions) {
      if (!instruction.causes.contains(stall)) continue;
      EXPECT_THAT(page.instructions[instruction.causes.at(stall)].sass.value(),
                  testing::ContainsRegex("^(@[!A-Z0-9]+ )?(LD|ST|ATOM|RED)(G|L|GSTS)?[. ]"));
      charged += instruction.sum.stalls[stall];
    }
  }
  EXPECT_GT(recorded, 0U);
  EXPECT_EQ(charged, recorded);
}

}  // namespace
}  // namespace warpglass::test
