// Nsight Compute's other forms: text, summaries and the GUI's CSV; joined files and pipes; and the
// files that only look like its results. The fixtures named scale-* are one report of four launches
// of the example `bottlenecks`, as ncu 2025.3 prints it, without the texts of its advice.
#include <random>

#include "base/process.h"
#include "profile/ncu/csv_records.h"
#include "rules/helpers.h"

namespace warpglass::test {
namespace {

using profile::MeasuredLaunch;

constexpr const char* kDuration = "gpu__time_duration.sum";

std::deque<MeasuredLaunch> launches_in(std::string_view text) {
  return imported(text).value().measurements.launches;
}

// All that is known of each launch, a line for each fact and metric.
std::string described(const std::deque<MeasuredLaunch>& launches) {
  std::string text;
  for (const MeasuredLaunch& launch : launches) {
    text += fmt::format("{} x{} on {}, sm_{}, context {}, {} blocks of {}\n", launch.kernel,
                        launch.launches, launch.device_name, launch.arch, launch.context,
                        launch.grid[0], launch.block[0]);
    for (const std::string& name : *launch.metrics.names) {
      if (const auto value = launch.metrics.find(name))
        text += fmt::format("{} {}\n", name, *value);
    }
  }
  return text;
}

// The raw page as the GUI saves it: with a row for each metric, and the unit in its title.
std::string transposed(const std::string& raw_page) {
  std::vector<std::vector<std::string>> rows;
  profile::CsvRecord record;
  for (profile::CsvCursor cursor(raw_page); !cursor.at_end(); rows.push_back(record.fields))
    cursor.read(',', record);
  std::string text = "\xEF\xBB\xBF";
  for (size_t column = 0; column < rows[0].size(); ++column) {
    const std::string& title = rows[0][column];
    if (title == "CC" || title == "Context" || title == "Device") continue;
    text += title == "Kernel Name" ? "Function Name" : title;
    if (!rows[1][column].empty()) text += " [" + rows[1][column] + "]";
    for (size_t row = 2; row < rows.size(); ++row) text += ",\"" + rows[row][column] + '"';
    text += "\r\n";
  }
  return text;
}

TEST(NcuText, GivesWhatTheCsvOfTheSameReportGives) {
  const profile::NcuImport text = imported(text_of_file(fixture("scale-details.txt"))).value();
  EXPECT_THAT(text.notes, IsEmpty());
  EXPECT_EQ(text.cut_line, 0U);
  EXPECT_EQ(text.program, "bottlenecks");
  const auto& launches = text.measurements.launches;
  ASSERT_EQ(launches.size(), 4U);
  EXPECT_EQ(launches[0].kernel, "scale_by_columns(const float *, float *)");
  EXPECT_EQ(launches[0].metrics.find(kDuration), 698'750);
  EXPECT_EQ(described(launches),
            described(launches_in(text_of_file(fixture("scale-details.csv")))));
}

TEST(NcuText, ReadsTheRawPage) {
  const auto launches = launches_in(text_of_file(fixture("scale-raw.txt")));
  ASSERT_EQ(launches.size(), 4U);
  EXPECT_EQ(launches[1].device_name, "NVIDIA H200");
  EXPECT_EQ(launches[1].metrics.find(kDuration), 698'020);
  EXPECT_EQ(launches[3].metrics.find("launch__grid_size"), 32768);
}

TEST(NcuText, ReadsEachKindOfHeadingAndNamedTables) {
  const std::string tables = R"(
    Section: Warp State Statistics
    Table Name : Warp State (All Cycles)
    ------------- ----------- ------------
    Metric Name   Metric Unit Metric Value
    ------------- ----------- ------------
    Stall Barrier        inst        22,20
    ------------- ----------- ------------
    OPT   a__b.sum is 1
    Section: Command line profiler metrics
    ---------------------- ---- ----------
    gpu__time_duration.sum   us   1.234,50
    ---------------------- ---- ----------
)";
  for (const char* heading :
       {"  void k<(int)2>(T1 *, int) (8, 2, 1)x(32, 1, 1), Context 3, Stream 13 (main), Device 1, "
        "CC 8.6\n\n    NVTX Push/Pop Stack for Thread 5:\n      <0,step>",
        "  void k<(int)2>(T1 *, int), 2022-Jun-08 16:31:17, Context 3, Stream 7",
        "void k<(int)2>(T1 *, int), Context 3, Stream 7"}) {
    const auto launches = launches_in(heading + tables);
    ASSERT_EQ(launches.size(), 1U) << heading;
    EXPECT_EQ(launches[0].kernel, "void k<(int)2>(T1 *, int)");
    EXPECT_EQ(launches[0].context, 3U);
    EXPECT_THAT(
        *launches[0].metrics.names,
        ElementsAre(kDuration, "smsp__average_warps_issue_stalled_barrier_per_issue_active.ratio"));
    EXPECT_THAT(launches[0].metrics.values, ElementsAre(1'234'500, 22.2));
  }
}

TEST(NcuText, GivesTheSameAmongOtherOutputAndWithAnyLineEnds) {
  const std::string original = text_of_file(fixture("scale-details.txt"));
  const std::string expected = described(launches_in(original));
  const std::array<const char*, 5> strays{"==PROF== Connected to process 7",
                                          "step 3 of 10: loss 0.25", "id,3",
                                          "[2] a worker has ended", ""};
  std::mt19937 random(5);
  for (int variant = 0; variant < 30; ++variant) {
    const char* const line_end = std::array{"\n", "\r\n", "  \n"}[random() % 3];
    const std::string indent(random() % 3, ' ');
    std::string text;
    for (profile::CsvCursor cursor(original); !cursor.at_end(); cursor.skip_line()) {
      if (random() % 10 == 0) (text += strays[random() % strays.size()]) += line_end;
      text += indent + std::string(cursor.line()) + line_end;
    }
    ASSERT_EQ(described(launches_in(text)), expected) << variant;
  }
}

TEST(NcuForms, ACutFileGainsNoWrongValue) {
  std::mt19937 random(6);
  for (const std::string& whole :
       {text_of_file(fixture("scale-details.txt")), text_of_file(fixture("scale-summary.txt")),
        text_of_file(fixture("scale-raw.txt")), text_of_file(fixture("scale-summary.csv")),
        transposed("ID,Kernel Name,a__b.sum,a__c.sum,a__d.sum,a__e.sum\n,,inst,inst,inst,inst\n"
                   "0,a,1234,2345,3456,4567\n1,b,5678,6789,7890,8901\n")}) {
    const auto expected = launches_in(whole);
    for (int i = 0; i < 100; ++i) {
      const size_t length = whole.size() / 2 + random() % (whole.size() / 2);
      const auto launches = launches_in(whole.substr(0, length));
      for (size_t at = 0; at < launches.size(); ++at) {
        for (const std::string& name : *launches[at].metrics.names) {
          const auto value = launches[at].metrics.find(name);
          ASSERT_TRUE(!value || value == expected.at(at).metrics.find(name))
              << name << " after " << length << " bytes";
        }
      }
    }
  }
  const std::string text = text_of_file(fixture("scale-details.txt"));
  EXPECT_EQ(imported(text.substr(0, text.find("    Duration"))).value().cut_line, 12U);
}

TEST(NcuSummary, StandsForAllItsLaunchesAsTextAndAsCsv) {
  const auto each = launches_in(text_of_file(fixture("scale-details.csv")));
  const profile::NcuImport summary = imported(text_of_file(fixture("scale-summary.csv"))).value();
  EXPECT_THAT(summary.notes, ElementsAre(HasSubstr("plain average")));
  const auto& means = summary.measurements.launches;
  ASSERT_EQ(means.size(), 2U);
  for (size_t i = 0; i < means.size(); ++i) {
    EXPECT_EQ(means[i].launches, 2U);
    EXPECT_EQ(means[i].kernel, each[2 * i].kernel);
    EXPECT_NEAR(2 * *means[i].metrics.find(kDuration),
                *each[2 * i].metrics.find(kDuration) + *each[2 * i + 1].metrics.find(kDuration),
                20);
  }
  EXPECT_EQ(described(launches_in(text_of_file(fixture("scale-summary.txt")))), described(means));
}

TEST(NcuSummary, KeepsGridsApartAndNamesAnAverageOfUnlikeLaunches) {
  const profile::NcuImport summary =
      imported(
          "Kernel Name,Grid Size,Invocations,Metric Name,Metric Unit,Minimum,Maximum,Average\n"
          "even,\"(1, 1, 1)\",3,DRAM Throughput,%,80.00,90.00,85.00\n"
          "even,\"(2, 1, 1)\",3,Duration,us,1.00,9.00,5.00\n"
          "mixed(int),\"(1, 1, 1)\",2,DRAM Throughput,%,5.00,95.00,50.00\n")
          .value();
  EXPECT_EQ(summary.measurements.launches.size(), 3U);
  EXPECT_THAT(summary.notes, testing::Contains(HasSubstr("launches of mixed are over 20 points")));
}

TEST(NcuGuiCsv, GivesWhatTheRawPageGives) {
  const std::string raw = text_of_file(fixture("ncu-raw.csv"));
  EXPECT_EQ(described(launches_in(transposed(raw))), described(launches_in(raw)));
}

TEST(NcuGuiCsv, ReadsItsTitlesEitherWayRound) {
  for (const char* text :
       {"ID,4\ngpu__time_duration.sum [ms],0.25\nDemangled Name,k(int)\nFunction Name,k\n"
        "Process,[12] app\nBlock Size [block],\"  256,    2,    1\"\nx__y.sum [inst],70 {3}",
        "ID,gpu__time_duration.sum [ms],Function Name,Demangled Name,Process,Block Size [block],"
        "x__y.sum [inst]\n4,0.25,k,k(int),[12] app,\"  256,    2,    1\",70 {3}\n"}) {
    const profile::NcuImport import = imported(text).value();
    const MeasuredLaunch& launch = import.measurements.launches.at(0);
    EXPECT_EQ(import.program, "app");
    EXPECT_EQ(launch.kernel, "k(int)");
    EXPECT_EQ(launch.number, 4U);
    EXPECT_THAT(launch.block, ElementsAre(256, 2, 1));
    EXPECT_THAT(launch.metrics.values, ElementsAre(250'000, 70));
  }
}

TEST(NcuForms, JoinedFilesGiveAllTheirLaunches) {
  const std::string one_launch =
      "ID,Kernel Name,Metric Name,Metric Unit,Metric Value\n0,k,Memory Throughput,%,50.5\n"
      "0,k,Memory Throughput,Gbyte/s,2.5\n";
  const std::string one_row = "ID,Kernel Name,a__b.sum\n0,k,1\n";
  std::vector<std::string> files{one_launch, "\xEF\xBB\xBF" + one_row,
                                 "ID,0,1\nFunction Name,k,k\na__b.sum,1,2\n"};
  for (const char* name : {"ncu-details.csv", "scale-details.txt", "scale-summary.csv"})
    files.push_back(text_of_file(fixture(name)));
  for (const std::string& first : files) {
    for (const std::string& second : files) {
      ASSERT_EQ(described(launches_in(first + second)),
                described(launches_in(first)) + described(launches_in(second)));
    }
  }
  for (const std::string& file : {one_launch, one_row}) {
    EXPECT_EQ(launches_in(file + file.substr(file.find('\n') + 1)).size(), 2U) << "with one header";
  }
}

TEST(NcuForms, AHeaderWithinALaunchDoesNotSplitIt) {
  const std::string whole = text_of_file(fixture("ncu-details.csv"));
  std::string paged;
  for (profile::CsvCursor cursor(whole); !cursor.at_end(); cursor.skip_line()) {
    if (cursor.line_number() % 7 == 0) paged += whole.substr(0, whole.find('\n') + 1);
    (paged += cursor.line()) += '\n';
  }
  EXPECT_EQ(described(launches_in(paged)), described(launches_in(whole)));
}

TEST(NcuForms, OtherFilesAreNamedForWhatTheyAre) {
  using namespace std::string_literals;
  for (const auto& [text, kind] : std::vector<std::pair<std::string, const char*>>{
           {"\n", "it is empty"},
           {"==PROF== Connected\n==ERROR== The application returned an error code (1).\n",
            "failed, and it holds no results.\n  It says \"The application returned an error"},
           {"==ERROR== ERR_NVGPUCTRPERM \x1b[2J\nID,Kernel Name\n", "\"ERR_NVGPUCTRPERM ?[2J\""},
           {"==PROF== Connected\n==WARNING== No kernels were profiled.\n", "profiled no kernel"},
           {"==PROF== Report: out.ncu-rep\n", "none of its results"},
           {"==7== NVPROF is profiling process 7, command: ./app\n", "nvprof's output"},
           {"\"Type\",\"Time(%)\",\"Time\",\"Calls\",\"Avg\",\"Name\"\n", "nvprof's output"},
           {"Device,Kernel,Invocations,Metric Name,Min,Max,Avg\nK20,k,1,ipc,1,1,1\n", "nvprof's"},
           {" Time (%)  Total Time (ns)  Instances  Name\n", "Nsight Systems"},
           {"\"Kernel Name\",\"k(int)\",\n\"Address\",\"Source\",\"# Samples\"\n", "source page"},
           {"Kernel Name  k(int)\n------- ------\nAddress Source\n", "source page"},
           {"File Name,a.cu\nLine No,Source\n1,int i;\n", "source page"},
           {"Launch Settings\n\"Launch Attribute\",\"Value\"\n", "session page"},
           {"NVR\0\2\0\0\0"s, "ncu --import"},
           {"ID,Kernel Name,Stream\n0,k,7\n", "no metrics"}}) {
    EXPECT_THAT(error_of([&text = text] { imported(text); }), HasSubstr(kind));
  }
  EXPECT_THAT(
      imported("==ERROR== Failed to profile \"b\"\nID,Kernel Name,a__b.sum\n0,a,1\n")->notes,
      ElementsAre(AllOf(HasSubstr("may be missing"), HasSubstr("Failed to profile"))));
}

TEST(NcuForms, ComeThroughAnyPipe) {
  const auto shell = [](const std::string& script) {
    return run_captured({{"bash", "-c", script, WARPGLASS_PROGRAM, fixture("ncu-details.csv")}});
  };
  const std::string expected = shell("$0 report --json $1").out;
  ASSERT_THAT(expected, HasSubstr("k_chase"));
  for (const char* script : {"cat $1 | $0 report --json -", "cat $1 | $0 report --json /dev/stdin",
                             "$0 report --json - < $1", "$0 report --json <(cat $1)"}) {
    EXPECT_EQ(shell(script).out, expected) << script;
  }
  EXPECT_EQ(shell("cat $1 | $0 diff - <(cat $1) --fail-above 1%").status.code, 0);
  EXPECT_THAT(shell("cat $1 | $0 export - --format csv --table verdicts").out, HasSubstr("k_fma"));
  EXPECT_THAT(shell("true | $0 report -").err, HasSubstr("cannot read stdin: it is empty"));
  EXPECT_THAT(shell("$0 report /dev/zero").err, HasSubstr("is not a profile"));
}

}  // namespace
}  // namespace warpglass::test
