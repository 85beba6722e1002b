// From a counter image that an H100 wrote to the verdicts, with CUPTI but no GPU. The image is made
// by tests/gpu/programs/save_counter_image.cpp.
#include <gmock/gmock.h>

#include "base/compression.h"
#include "base/files.h"
#include "base/process.h"
#include "collect/core/recording.h"
#include "cuda/metric_plan.h"
#include "support/scratch_folder.h"

namespace warpglass::collect {
namespace {

using Values = std::map<std::string, double>;

const std::string kShare = ".avg.pct_of_peak_sustained_elapsed";
const std::string kOccupancy = "sm__warps_active.avg.pct_of_peak_sustained_active";

std::vector<Values> evaluate_saved_image() {
  const Bytes saved = read_file(COUNTER_IMAGE);
  ByteReader reader(saved);
  const uint64_t size = reader.varint();
  const Bytes image = zstd_decompress(reader.blob(), size);
  const cuda::MetricPlan plan(cuda::MetricCatalog("GH100"), {.verdict = true});
  std::vector<Values> launches(3);
  for (size_t range = 0; range < 3; ++range) launches[range] = plan.evaluate(image, range);
  return launches;
}

TEST(CounterImage, AgreesWithNsightCompute) {
  // What ncu 2025.3 gave for the same launches on the same GPU.
  struct Expected {
    double dram, sm, occupancy, instructions, long_scoreboard;
  };
  const std::array<Expected, 3> ncu{{{0.00, 0.45, 1.56, 1'584'924, 44.24},
                                     {0.00, 94.38, 80.29, 80'357'376, 0},
                                     {73.01, 29.47, 71.93, 50'331'648, 90.21}}};
  const std::vector<Values> launches = evaluate_saved_image();
  for (size_t i = 0; i < ncu.size(); ++i) {
    const Values& ours = launches[i];
    double sm = 0;
    for (const auto& [name, value] : ours) {
      if (name.starts_with("sm__") && name.ends_with(kShare)) sm = std::max(sm, value);
    }
    EXPECT_NEAR(ours.at("dram__throughput" + kShare), ncu[i].dram, 3) << i;
    EXPECT_NEAR(sm, ncu[i].sm, 3) << i;
    EXPECT_NEAR(ours.at(kOccupancy), ncu[i].occupancy, 3) << i;
    EXPECT_NEAR(ours.at("smsp__inst_executed.sum") / ncu[i].instructions, 1, 0.001) << i;
    EXPECT_NEAR(ours.at("smsp__average_warps_issue_stalled_long_scoreboard_per_issue_active.ratio"),
                ncu[i].long_scoreboard, 3)
        << i;
  }
  EXPECT_NEAR(launches[2].at("dram__bytes_read.sum") / (4U << 27), 1, 0.01);
}

TEST(CounterImage, GivesEachKernelItsVerdict) {
  const test::ScratchFolder folder;
  const std::string profile = folder / "run.wgp";
  std::filesystem::create_directory(profile);
  format::Counters counters{.context = 1, .passes = 1};
  counters.launches = {{1, "chase", {132, 1, 1}, {32, 1, 1}},
                       {2, "cosines", {2112, 1, 1}, {256, 1, 1}},
                       {3, "add_one", {1U << 19, 1, 1}, {256, 1, 1}}};
  const std::vector<Values> launches = evaluate_saved_image();
  for (const auto& [name, value] : launches[0]) {
    counters.names.push_back(name);
    for (size_t i = 0; i < launches.size(); ++i) {
      counters.launches[i].values.push_back(launches[i].at(name));
    }
  }
  Recording recording(profile, {}, format::Task::kCounters);
  recording.write(format::Context{1, "NVIDIA H100", 90, 132});
  recording.write(counters);
  recording.finish();

  const Captured verdicts =
      run_captured({{WARPGLASS_PROGRAM, "export", profile, "--format=csv", "--table=verdicts"}});
  for (const char* row :
       {"chase,[^\n]*latency-bound", "cosines,[^\n]*compute-bound", "add_one,[^\n]*memory-bound"}) {
    EXPECT_THAT(verdicts.out, ::testing::ContainsRegex(row)) << verdicts.err;
  }
}

TEST(FirstLaunch, IsDoubtedOnlyIfItsWritesMatter) {
  for (const double written : {1e5, 3e7}) {
    const test::ScratchFolder folder;
    const std::string profile = folder / "run.wgp";
    std::filesystem::create_directory(profile);
    Recording(profile, {}, format::Task::kCounters)
        .write(format::Counters{1,
                                1,
                                {"device__attribute_l2_cache_size", "dram__bytes_read.sum",
                                 "dram__bytes_write.sum", "dram__throughput" + kShare},
                                {{1, "k", {1, 1, 1}, {32, 1, 1}, {5e7, 3e7, written, 40}}}});
    const Captured report = run_captured({{WARPGLASS_PROGRAM, "report", profile, "--json"}});
    EXPECT_EQ(report.out.find("too high for the first launch of k") != std::string::npos,
              written > 1e6);
  }
}

TEST(MetricPlans, GiveEachChipItsThreeNumbersInOnePass) {
  // One of each design. The others differ from these in their numbers of units.
  for (const char* chip : {"TU102", "GA100", "GA102", "GH100", "AD102", "GB100", "GB202"}) {
    const cuda::MetricPlan plan(cuda::MetricCatalog(chip), {.verdict = true});
    EXPECT_EQ(plan.configuration().passes, 1) << chip;
    EXPECT_THAT(plan.stored(), ::testing::IsSupersetOf({"dram__throughput" + kShare,
                                                        "sm__inst_executed" + kShare, kOccupancy}))
        << chip;
  }
}

TEST(MetricPlans, KeepAMetricThatTheChipNamesDifferently) {
  const cuda::MetricNames bytes{"dram__bytes_read.sum", "dram__bytes_write.sum"};
  const cuda::MetricPlan plan(cuda::MetricCatalog("GB202"), {true, bytes});
  EXPECT_THAT(plan.skipped(), ::testing::IsEmpty());
  EXPECT_THAT(plan.stored(), ::testing::IsSupersetOf(bytes));
  EXPECT_THAT(plan.counted(), ::testing::Contains("dram__bytes_op_read.sum"));
}

TEST(MetricPlans, GiveTheVerdictsSetWhereOnlyOnePassIsAllowed) {
  const cuda::MetricPlan plan(cuda::MetricCatalog("GH100"), {true, {"sm__throughput" + kShare}},
                              cuda::MetricPlan::Passes::kOne);
  EXPECT_EQ(plan.configuration().passes, 1);
  EXPECT_EQ(plan.stored(),
            cuda::MetricPlan(cuda::MetricCatalog("GH100"), {.verdict = true}).stored());
}

TEST(MetricPlans, SkipWhatTheChipLacks) {
  const std::string heavy = "sm__pipe_fmaheavy_cycles_active";
  const cuda::MetricPlan plan(
      cuda::MetricCatalog("TU102"),
      {true, {heavy + kShare, "sm__throughput" + kShare}, {heavy, "sm__warps_launched"}});
  EXPECT_GT(plan.configuration().passes, 1);
  EXPECT_THAT(plan.skipped(), ::testing::ElementsAre(heavy, heavy + kShare));
  EXPECT_THAT(plan.stored(), ::testing::AllOf(::testing::Contains("sm__warps_launched.max"),
                                              ::testing::Not(::testing::Contains(heavy + kShare))));
}

}  // namespace
}  // namespace warpglass::collect
