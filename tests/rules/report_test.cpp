// `report` and `export` on counters, as a user runs them.
#include "base/process.h"
#include "rules/helpers.h"
#include "support/scratch_folder.h"

namespace warpglass::test {
namespace {

using testing::ContainsRegex;

Captured run_warpglass(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), WARPGLASS_PROGRAM);
  return run_captured({arguments});
}

TEST(CounterReport, LeadsWithVerdictsAndHasNothingOfCallTracing) {
  for (const std::string& path : {fixture("ncu-details.csv"), fixture("one-pass.wgp"),
                                  in_source("examples/recordings/bottlenecks.wgp")}) {
    const Captured run = run_warpglass({"report", path});
    EXPECT_EQ(run.status.code, 0) << run.err;
    EXPECT_THAT(run.out, AllOf(HasSubstr("\nVerdicts\n"), HasSubstr("\nSections\n")));
    EXPECT_THAT(run.out, Not(ContainsRegex("Losses|Call tree|\nLanes|CUDA call|unknown")));
    std::istringstream lines(run.out);
    for (std::string line; std::getline(lines, line);) EXPECT_LE(line.size(), 100U) << line;
  }
}

TEST(CounterReport, ExportsVerdictsAndLaunches) {
  const auto table = [](const char* name) {
    return run_warpglass({"export", fixture("ncu-raw.csv"), "--format", "csv", "--table", name})
        .out;
  };
  EXPECT_THAT(table("verdicts"),
              AllOf(testing::StartsWith("kernel,verdict,"), HasSubstr("\nk_fma,compute-bound,")));
  EXPECT_THAT(table("launches"), HasSubstr("\nk_fma,,1089216,0,1,2,4224x1x1,256x1x1,"));
  EXPECT_THAT(table("metrics"), HasSubstr("\nk_fma,2,0,1,2,dram__bytes_read.sum,5632"));
  EXPECT_THAT(table("findings"), HasSubstr("\nverdict,k_chase,"));
}

TEST(CounterReport, GivesTheLineOfACureWhereThereAreSamples) {
  const Captured run = run_warpglass({"report", in_source("examples/recordings/bottlenecks.wgp")});
  EXPECT_THAT(run.out, ContainsRegex("uncoalesced at memory.cu:12, about"));
}

TEST(CounterReport, OfASharedCopyKeepsTheMeasuredGains) {
  const ScratchFolder folder;
  const std::string original = fixture("explained-reuse.wgp");
  EXPECT_EQ(run_warpglass({"share", original, "-o", folder / "copy.wgp"}).status.code, 0);
  for (const std::string& path : {original, folder / "copy.wgp"}) {
    EXPECT_THAT(run_warpglass({"report", path}).out,
                AllOf(ContainsRegex("reuse in product_one_result[^\n]*about 1.[45]x[^\n]*measured"),
                      HasSubstr("math_only: ")));
  }
}

TEST(UsersRules, AddAndReplaceAndSayWhyTheyAreSilent) {
  const ScratchFolder folder;
  std::ofstream(folder / "mine.toml") << "\xEF\xBB\xBF[values]\r\nhigh = 95\r\n"
                                      << R"(
    [[verdict]]
    name = "tiny"
    when = "threads == 32"
    text = "One warp.\u001b[2J"
    [[note]]
    name = "typo"
    when = "dram__bytes_red.sum > 0"
    text = ""
    [[section]]
    name = "Mine"
    rows = [{ label = "Threads", value = "blocks * threads" }])";
  const Captured run = run_warpglass({"report", fixture("ncu-raw.csv"), "--rules", folder.path()});
  EXPECT_THAT(run.out,
              AllOf(ContainsRegex("k_chase[^\n]*: tiny"), Not(HasSubstr("\x1b")),
                    Not(HasSubstr("memory-bound")), ContainsRegex("Mine\n +Threads +4,224"),
                    ContainsRegex("mine.toml:8\\)[ \n]+needs[ \n]+dram__bytes_red.sum")));
}

TEST(UsersRules, ACopyOfAShippedFileChangesOnlyWhatIsEditedInIt) {
  int files = 0;
  for (const std::string& path : {fixture("ncu-details.csv"), fixture("one-pass.wgp")}) {
    const ScratchFolder folder;
    std::ofstream(folder / "mine.toml") << "[values]\nunlike_ours = 1\n[[note]]\nname = 'mine'\n"
                                           "when = 'unlike_ours'\ntext = 'Mine.'\n";
    const auto report = [&](const char* form) {
      return run_warpglass({"report", "--rules", folder.path(), form, path}).out;
    };
    const std::string json = report("--json");
    const std::string text = report("--");
    ASSERT_THAT(text, AllOf(HasSubstr("healthy"), HasSubstr("Mine.")));
    for (const auto& file : std::filesystem::directory_iterator(in_source("rules"))) {
      if (file.path().extension() != ".toml") continue;
      SCOPED_TRACE(file.path());
      ++files;
      std::ofstream copy(folder / "copy.toml");
      copy << text_of_file(file.path()) << std::flush;
      EXPECT_TRUE(report("--json") == json);
      copy << "\n[[cure]]\nname = 'an_edit'\nwhen = false\n" << std::flush;
      EXPECT_EQ(report("--"), text);
    }
  }
  EXPECT_GE(files, 14);
}

TEST(UsersRules, AnUnchangedCopyDoesNotUndoTheirOtherFiles) {
  const ScratchFolder folder;
  std::ofstream(folder / "mine.toml")
      << "[values]\nhigh = 95\n[[verdict]]\nname = 'tiny'\nwhen = 'threads == 32'\ntext = ''\n";
  const auto report = [&] {
    return run_warpglass({"report", fixture("ncu-raw.csv"), "--rules", folder.path()}).out;
  };
  const std::string expected = report();
  ASSERT_THAT(expected, AllOf(HasSubstr(": tiny"), Not(HasSubstr("memory-bound"))));
  std::filesystem::copy(in_source("rules"), folder.path());
  EXPECT_EQ(report(), expected);
}

TEST(UsersRules, ANewCureIsShownAtAnyGainAndAnEditedOneSaysWhyItIsSilent) {
  const ScratchFolder folder;
  std::ofstream(folder / "mine.toml")
      << "[[cure]]\nname = 'slight'\nwhen = true\ngain = 1.01\nevidence = ''\nadvice = ''\n"
         "[[cure]]\nname = 'tail'\nwhen = 'a__typo.sum'\ngain = 2\nevidence = ''\nadvice = ''\n";
  EXPECT_THAT(run_warpglass({"report", fixture("ncu-raw.csv"), "--rules", folder.path()}).out,
              AllOf(HasSubstr("- slight, about 1.0x"), HasSubstr("a__typo.sum")));
}

TEST(CounterReport, SaysAtTheTopWhyThereIsNoVerdict) {
  const ScratchFolder folder;
  std::ofstream(folder / "a.csv") << "ID,Kernel Name,Metric Name,Metric Unit,Metric Value\n"
                                     "0,a,Duration,us,9.5\n1,b,DRAM Throughput,%,9.5\n";
  const std::string text = run_warpglass({"report", folder / "a.csv"}).out;
  EXPECT_THAT(text.substr(0, text.find("\n\n")),
              AllOf(HasSubstr("\na: There is no verdict, because the measurements lack both"),
                    HasSubstr("\nb: There is no verdict, because the measurements lack the SM")));
}

TEST(CounterReport, HasNoNotesOnOurWayOfMeasuringForNsightComputesData) {
  const ScratchFolder folder;
  std::ofstream(folder / "parts.csv")
      << "ID,Kernel Name,Metric Name,Metric Unit,Metric Value\n0,k,Issue Slots Busy,%,20.5\n"
         "0,k,DRAM Throughput,%,9.5\n0,k,Duration,us,9.5\n"
         "0,k,lts__lts2xbar_cycles_active.avg.pct_of_peak_sustained_elapsed,%,90.5\n";
  const auto notes = [](const std::string& path) {
    return run_warpglass({"export", path, "--format", "csv", "--table", "kernel_notes"}).out;
  };
  const auto of_ours = ContainsRegex(",(lower_bounds|l2_may_be_high|cache_state|start_up),");
  EXPECT_THAT(notes(fixture("one-pass.wgp")), of_ours);
  EXPECT_THAT(notes(fixture("ncu-bottlenecks.csv")), AllOf(HasSubstr("kernel"), Not(of_ours)));
  EXPECT_THAT(notes(folder / "parts.csv"), AllOf(HasSubstr(",sm_from_parts,"), Not(of_ours)));
}

TEST(CounterReport, CountsASummarysLaunchesButListsNone) {
  EXPECT_THAT(run_warpglass({"report", fixture("scale-summary.txt")}).out,
              AllOf(HasSubstr("Counters of 4 launches of 2 kernels"),
                    ContainsRegex("memory-bound.* 1.40 ms .*scale_by_columns")));
  EXPECT_THAT(run_warpglass({"export", fixture("scale-summary.txt"), "--format", "csv", "--table",
                             "launches"})
                  .out,
              AllOf(HasSubstr("kernel"), Not(HasSubstr("scale_by"))));
}

TEST(UsersRules, CanSilenceACure) {
  const ScratchFolder folder;
  const auto cures = [&](const char* when) {
    std::ofstream(folder / "mine.toml") << "[[cure]]\nname = 'few_warps'\nwhen = " << when;
    return run_warpglass({"export", fixture("one-pass.wgp"), "--format", "csv", "--table", "cures",
                          "--rules", folder.path()});
  };
  EXPECT_THAT(cures("false").out, AllOf(HasSubstr(",small_grid,"), Not(HasSubstr(",few_warps,"))));
  EXPECT_THAT(cures("true").err, HasSubstr("`gain` is missing"));
}

TEST(CounterReport, ACutCsvIsIncompleteInReportAndDiff) {
  const ScratchFolder folder;
  const std::string whole = text_of_file(fixture("ncu-raw.csv"));
  std::ofstream(folder / "cut.csv") << whole.substr(0, whole.size() - 300);
  EXPECT_THAT(run_warpglass({"report", folder / "cut.csv", "--json"}).out,
              AllOf(HasSubstr("\"complete\":false"), HasSubstr("file_cut")));
  EXPECT_THAT(run_warpglass({"diff", fixture("ncu-raw.csv"), folder / "cut.csv"}).out,
              HasSubstr("The new profile is incomplete"));
}

TEST(CounterReport, KeepsApartLaunchesOnOtherRoofsOrGpus) {
  const ScratchFolder folder;
  std::ofstream csv(folder / "a.csv");
  csv << "ID,Kernel Name,CC,Device,Metric Name,Metric Unit,Metric Value\n";
  int id = 0;
  for (const auto& [device, dram, sm] :
       {std::array{0, 90, 10}, {0, 5, 95}, {0, 86, 12}, {1, 90, 10}}) {
    ++id;
    csv << id << ",k,9.0," << device << ",DRAM Throughput,%," << dram << "\n"
        << id << ",k,9.0," << device << ",Compute (SM) Throughput,%," << sm << "\n";
  }
  csv.close();
  EXPECT_THAT(
      run_warpglass({"export", folder / "a.csv", "--format", "csv", "--table", "verdicts"}).out,
      ContainsRegex(
          "\nk,memory-bound,1,dram,true,88,.*\nk,compute-bound,2,.*\nk,memory-bound,3,.*device 1"));
}

TEST(UsersRules, AMistakeStopsTheReport) {
  const ScratchFolder folder;
  const auto error = [&] {
    const Captured run =
        run_warpglass({"report", fixture("ncu-raw.csv"), "--rules", folder.path()});
    EXPECT_EQ(run.status.code, 1);
    return run.out + run.err;
  };
  EXPECT_THAT(error(), HasSubstr("no .toml file"));
  std::ofstream(folder / "mine.toml") << "[values]\n\nhigh = 'memory + sms_are_full'\n";
  EXPECT_THAT(error(), HasSubstr("mine.toml:3: `high` depends on itself"));
}

TEST(UsersRules, TheManualsExampleWorks) {
  const std::string manual = text_of_file(in_source("docs/reference/rules.md"));
  const size_t start = manual.find("```toml") + 7;
  const ScratchFolder folder;
  std::ofstream(folder / "a.toml") << manual.substr(start, manual.find("```", start) - start);
  EXPECT_THAT(run_warpglass({"report", fixture("ncu-raw.csv"), "--rules", folder.path()}).out,
              ContainsRegex("Atomics\n +Requests +0"));
}

}  // namespace
}  // namespace warpglass::test
