#include <fmt/format.h>

#include "analysis/source/helpers.h"
#include "format/chunk_file.h"

namespace warpglass::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

constexpr const char* kBalancedRecording =
    PROJECT_FOLDER "/examples/recordings/transport-balanced.wgp";
constexpr const char* kNcuDetails = PROJECT_FOLDER "/tests/rules/fixtures/ncu-details.csv";

struct TimedLaunch {
  std::string kernel;
  double ns;
  double hit_pct = 50;
  uint32_t blocks = 1000;
};

class Diff : public testing::Test {
 protected:
  std::string counted(const std::vector<TimedLaunch>& launches,
                      const std::string& gpu = "Test GPU") {
    using format::ChunkType;
    const std::filesystem::path profile = folder / std::to_string(++profiles);
    std::filesystem::create_directory(profile);
    format::Counters counters{1, 1, {"gpu__time_duration.sum", "lts__t_sector_hit_rate.pct"}};
    for (const TimedLaunch& launch : launches) {
      const auto number = static_cast<uint32_t>(counters.launches.size() + 1);
      counters.launches.push_back(
          {number, launch.kernel, {launch.blocks, 1, 1}, {256, 1, 1}, {launch.ns, launch.hit_pct}});
    }
    format::ChunkWriter writer(profile / "a.wgc");
    writer.write(ChunkType::kProcess, format::encode(format::Process{"test", "host", 1, {"app"}}));
    writer.write(ChunkType::kContext, format::encode(format::Context{1, gpu, 90, 132, {}}));
    writer.write(ChunkType::kCounters, format::encode(counters));
    writer.write(ChunkType::kEnd, {});
    return profile;
  }

  static Captured diff(std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), "diff");
    return run_warpglass(arguments);
  }

  ScratchFolder folder;
  int profiles = 0;
};

TEST_F(Diff, PairsKernelsAndListsThoseThatAreNewOrGone) {
  const std::string before =
      counted({{"_Z4stepPf", 1000, 10}, {"_Z4stepPf", 3000, 50, 7}, {"same", 9000}, {"old", 5}});
  const std::string after = counted({{"_Z4stepPfi", 2500, 70}, {"same", 9000}, {"fresh", 6}});
  const std::string json = diff({before, after, "--json"}).out;
  const std::vector<Row> kernels = rows_of(json, "diff_kernels");
  ASSERT_EQ(kernels.size(), 4U);
  EXPECT_EQ(kernels[0], row_with(kernels, {{"kernel", "step(float*, int)"},
                                           {"old_kernel", "step(float*)"},
                                           {"old_mean_ns", "2000"},
                                           {"change_pct", "25"}}));
  EXPECT_EQ(row_with(kernels, {{"status", "new"}})["kernel"], "fresh");
  EXPECT_EQ(row_with(kernels, {{"status", "gone"}})["kernel"], "old");
  // A rate is weighted by time.
  EXPECT_EQ(row_with(rows_of(json, "diff_metrics"), {{"new", "70"}})["old"], "40");
  EXPECT_THAT(diff({before, after}).out,
              AllOf(HasSubstr("number of launches differs for step"),
                    ContainsRegex("2.00 us +2.50 us +\\+25.0% +50.0% +2 -> 1 +step"),
                    ContainsRegex("40.0 +70.0 +\\+30.0 points +L2 sector hit rate, %")));
}

TEST_F(Diff, PairsARenamedKernelOnlyWithItsOneLikeness) {
  const auto old_name_of = [&](const std::vector<TimedLaunch>& before,
                               const std::vector<TimedLaunch>& after) {
    const std::string json = diff({counted(before), counted(after), "--json"}).out;
    return row_with(rows_of(json, "diff_kernels"), {{"kernel", after[0].kernel}})["old_kernel"];
  };
  EXPECT_EQ(old_name_of({{"sum_rows", 9}, {"sgemmNaive", 9}}, {{"sgemm_tiled2", 5}}), "sgemmNaive");
  EXPECT_EQ(old_name_of({{"scan_up", 9}, {"scan_down", 9}}, {{"scan_both", 5}}), "null");
  EXPECT_EQ(old_name_of({{"scan_up", 9}, {"scan_up", 9}}, {{"scan_both", 5}}), "null");
  EXPECT_EQ(old_name_of({{"add_kernel", 9}}, {{"sort_kernel", 5}}), "null");

  const std::string before = counted({{"same", 1e8}, {"scan", 1e6}});
  const std::string after = counted({{"same", 1e8}, {"scan_fast", 2e6}});
  const Captured guessed = diff({before, after, "--fail-above", "5%"});
  EXPECT_THAT(guessed.out, ContainsRegex("\\+100.0% .* scan -> scan_fast"));
  EXPECT_EQ(guessed.status.code, 0);
  EXPECT_EQ(diff({before, after, "--fail-above", "5%", "--kernel", "scan", "--new-kernel", "fast"})
                .status.code,
            3);
}

TEST_F(Diff, FailsOnlyAboveTheLimit) {
  const std::string before = counted({{"a", 1e6}, {"b", 1e6}});
  const std::string after = counted({{"a", 1.05e6}, {"b", 5e5}, {"c", 4e5}});
  EXPECT_EQ(diff({before, after}).status.code, 0);
  EXPECT_EQ(diff({before, after, "--fail-above", "5%"}).status.code, 0);
  const Captured failed = diff({before, after, "--fail-above", "4.9"});
  EXPECT_EQ(failed.status.code, 3);
  EXPECT_EQ(failed.err, "warpglass: the time of a changed by +5.0%, and the limit is 4.9%\n");
  EXPECT_EQ(diff({before, after, "--fail-above", "0%", "--kernel", "b"}).status.code, 0);
  for (const char* limit : {"", "five", "-1%", "nan", "5%%"}) {
    EXPECT_THAT(diff({before, after, "--fail-above", limit}).err, HasSubstr("no percentage"))
        << limit;
  }
  const Captured unrelated = diff({before, counted({{"z", 1}}), "--fail-above", "5%"});
  EXPECT_EQ(unrelated.status.code, 1);
  EXPECT_THAT(unrelated.err, HasSubstr("nothing to judge"));
}

TEST_F(Diff, FailsOnTheTotalWhereOtherKernelsDoTheWork) {
  const std::string before = counted({{"fused", 1e6}});
  const std::string after = counted({{"first", 3e6}, {"second", 1e6}, {"second", 7e5}});
  const Captured run = diff({before, after, "--fail-above", "5%"});
  EXPECT_EQ(run.status.code, 3);
  EXPECT_THAT(run.out, ContainsRegex("1.00 ms +4.70 ms +\\+370.0% .*time of all kernels"));
}

TEST_F(Diff, TakesScatterForNoiseButNotLaunchesOfOtherGrids) {
  const auto status = [&](const std::vector<TimedLaunch>& before,
                          const std::vector<TimedLaunch>& after) {
    return diff({counted(before), counted(after), "--fail-above", "5%"}).status.code;
  };
  EXPECT_EQ(status({{"k", 1500}}, {{"k", 2200}}), 0);
  EXPECT_EQ(status({{"k", 1e5}, {"k", 14e4}, {"k", 9e4}}, {{"k", 15e4}, {"k", 1e5}, {"k", 11e4}}),
            0);
  EXPECT_EQ(status({{"k", 1e5, 50, 1}, {"k", 1e6, 50, 2}}, {{"k", 1e5, 50, 1}, {"k", 12e5, 50, 2}}),
            3);
}

TEST_F(Diff, ComparesAKernelWithItsTwin) {
  const std::string run = counted({{"_ZN2ns4copyEv", 4000}, {"copy_cured", 1000}, {"other", 1}});
  const std::string json =
      diff({run, run, "--kernel", "copy", "--new-kernel", "cured", "--json"}).out;
  EXPECT_EQ(row_with(rows_of(json, "diff_kernels"), {})["change_pct"], "-75");
  EXPECT_THAT(diff({run, run, "--kernel", "cop", "--new-kernel", "cured"}).err,
              HasSubstr("must match one kernel of the old profile"));
  EXPECT_THAT(diff({run, run, "--kernel", "nothing"}).err, HasSubstr("There are copy_cured"));
}

TEST_F(Diff, SaysWhenTheSidesAreUnlike) {
  const std::string plain = counted({{"a", 1000}});
  EXPECT_THAT(diff({plain, plain}).out, Not(HasSubstr("Note")));
  EXPECT_THAT(diff({plain, counted({{"a", 1000}}, "Other GPU")}).out,
              HasSubstr("The GPUs differ: Test GPU then, and Other GPU now."));

  const std::string untraced = counted({{"_ZN9transport15track_particlesEv", 1000}});
  const Captured mixed = diff({kExampleRecording, untraced, "--json", "--fail-above", "5%"});
  EXPECT_EQ(mixed.status.code, 1);
  EXPECT_THAT(mixed.out, HasSubstr("their times are not compared"));
  EXPECT_EQ(row_with(rows_of(mixed.out, "diff_kernels"), {{"status", "both"}})["change_pct"],
            "null");
}

TEST_F(Diff, CallTreesHaveTheTotalsOfBothReports) {
  const std::string json = diff({kExampleRecording, kBalancedRecording, "--kernel",
                                 "track_particles", "--new-kernel", "track", "--json"})
                               .out;
  const Row pair = row_with(rows_of(json, "diff_kernels"), {});
  for (const auto& [side, profile] :
       {std::pair("old", kExampleRecording), std::pair("new", kBalancedRecording)}) {
    const std::string column = fmt::format("{}_calls", side);
    const double launches = std::stod(pair.at(fmt::format("{}_launches", side)));
    std::map<std::string, double> calls;
    for (Row& node : rows_of(json, "diff_tree")) {
      if (node["depth"] != "0" && node[column] != "null")
        calls[node[column == "old_calls" ? "old_function" : "function"]] +=
            std::stod(node[column]) * launches;
    }
    EXPECT_GT(calls.size(), 5U);
    const std::vector<Row> functions =
        rows_of(run_warpglass({"report", "--json", profile}).out, "functions");
    for (const auto& [function, count] : calls) {
      EXPECT_NEAR(count, std::stod(row_with(functions, {{"function", function}})["calls"]), 0.01)
          << function;
    }
  }
}

TEST_F(Diff, TakesNsightComputesCsvOnEitherSide) {
  const std::vector<Row> both_pages =
      rows_of(diff({kNcuRaw, kNcuDetails, "--json"}).out, "diff_kernels");
  ASSERT_EQ(both_pages.size(), 3U);
  EXPECT_THAT(diff({kNcuRaw, kNcuDetails}).out, Not(HasSubstr("differ")));
  for (Row kernel : both_pages) {
    EXPECT_EQ(kernel["old_verdict"], kernel["new_verdict"]);
    EXPECT_THAT(kernel["new_verdict"], testing::EndsWith("-bound"));
    EXPECT_NEAR(std::stod(kernel["change_pct"]), 0, 3);
  }
  const std::string json =
      diff({counted({{"_ZN2ns6k_copyILi3EEEvPK6float4", 1000}}), kNcuRaw, "--json"}).out;
  EXPECT_THAT(json, HasSubstr("One side comes from Nsight Compute"));
  EXPECT_THAT(row_with(rows_of(json, "diff_kernels"), {{"status", "both"}})["kernel"],
              HasSubstr("k_copy"));
}

}  // namespace
}  // namespace warpglass::test
