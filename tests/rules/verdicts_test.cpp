// The shipped rules, on real recordings and on made-up launches.
#include <set>

#include "analysis/counters/roofline.h"
#include "analysis/report.h"
#include "analysis/timeline/summary.h"
#include "base/names.h"
#include "profile/ncu/csv_records.h"
#include "rules/helpers.h"

namespace warpglass::test {
namespace {

using analysis::Diagnosis;
using analysis::Report;

const Diagnosis& diagnosis_of(const Report& report, const std::string& kernel) {
  for (const Diagnosis& diagnosis : report.diagnoses()) {
    if (without_signature(diagnosis.configuration->mean.kernel) == kernel) return diagnosis;
  }
  throw Error("no kernel " + kernel);
}

std::string first_cure_of(const Diagnosis& diagnosis) {
  if (diagnosis.healthy) return "healthy";
  return diagnosis.cures.empty() ? "" : std::string(diagnosis.cures[0].name);
}

// Rows of kernel, verdict, first cure, twin, and the first cure from fewer counters if it differs.
std::vector<std::vector<std::string>> expected_of_examples() {
  const std::string text = text_of_file(in_source("examples/bottlenecks/expected.csv"));
  std::vector<std::vector<std::string>> rows;
  profile::CsvCursor cursor(text);
  profile::CsvRecord record;
  for (cursor.skip_line(); !cursor.at_end(); rows.push_back(record.fields))
    cursor.read(',', record);
  return rows;
}

const std::string kFullRecording = in_source("examples/recordings/bottlenecks.wgp");

TEST(Examples, EachGetsItsVerdictAndFirstCureAndItsTwinIsFaster) {
  const std::string with_mix = fixture("all-counters.wgp");
  for (const std::string& path : {with_mix, kFullRecording, fixture("ncu-bottlenecks.csv")}) {
    const Report report(path);
    ASSERT_GT(expected_of_examples().size(), 30U);
    for (const auto& row : expected_of_examples()) {
      SCOPED_TRACE(path + ": " + row[0]);
      const Diagnosis& diagnosis = diagnosis_of(report, row[0]);
      // In ncu's run this one reached 68.7%, just short of the roof that the others found it on.
      if (report.profile.from_ncu && row[0] == "rmsnorm_vectorized") continue;
      EXPECT_EQ(diagnosis.verdict, row[1]);
      EXPECT_EQ(first_cure_of(diagnosis), row[path == with_mix || row[4].empty() ? 2 : 4]);
      if (row[3].empty() || diagnosis.cures.empty()) continue;
      if (report.profile.from_ncu && row[0] == "double_one_row") continue;  // one launch of four
      const double speed_up = *diagnosis.configuration->total_ns /
                              *diagnosis_of(report, row[3]).configuration->total_ns;
      EXPECT_GT(speed_up, 1.2);
      // Inlining also removes work and other stalls, which the estimate does not know of.
      EXPECT_GT(diagnosis.cures[0].gain, speed_up / (row[2] == "branch_resolving" ? 10 : 4));
      EXPECT_LT(diagnosis.cures[0].gain, speed_up * 4);
    }
  }
}

struct Explained {
  std::string example;
  std::string cure;
  std::string twin;
  double least_part;  // of the twin's speed-up, that the gain comes to
};

const std::vector<Explained> kExplained{
    {"narrow-accesses", "narrow_accesses", "bias_eight_at_once", 0.7},
    {"thread-per-row", "thread_per_row", "warp_for_each_row", 0.7},
    {"reuse", "reuse", "product_sixteen_results", 0.7},
    {"integer-division", "integer_division", "digits_in_base_ten", 0.7},
    // Sorting also makes warps share what L2 holds, which the estimate leaves out.
    {"look-ups", "scattered_look_ups", "look_up_sorted", 0.1}};

TEST(Examples, ExplainNamesTheChangeAndAboutItsGain) {
  for (const Explained& each : kExplained) {
    SCOPED_TRACE(each.example);
    const Report report(fixture("explained-" + each.example + ".wgp"));
    const Diagnosis& diagnosis = report.diagnoses().at(0);
    ASSERT_EQ(first_cure_of(diagnosis), each.cure);
    const auto& timeline = report.part<analysis::TimelineSummary>();
    const auto& kernels = timeline.totals.kernels;
    ASSERT_THAT(timeline.model.names[kernels.at(1).name], testing::StartsWith(each.twin));
    const double speed_up = 1.0 * kernels[0].times.min_ns / kernels[1].times.min_ns;
    EXPECT_GT(diagnosis.cures[0].gain, each.least_part * speed_up);
    EXPECT_LT(diagnosis.cures[0].gain, 1.3 * speed_up);
  }
}

TEST(Examples, OnePassRaisesNoFalseAlarm) {
  const Report report(fixture("one-pass.wgp"));
  for (const auto& row : expected_of_examples()) {
    if (row[2] != "healthy") continue;
    const Diagnosis& diagnosis = diagnosis_of(report, row[0]);
    EXPECT_EQ(diagnosis.verdict, row[1]) << row[0];
    EXPECT_EQ(first_cure_of(diagnosis), "healthy") << row[0];
  }
  EXPECT_THAT(report.method(), testing::Contains(HasSubstr("lower bounds")));
}

TEST(Examples, OnePassMarksEachSmFigureThatIsTooLow) {
  const Report ncu(fixture("ncu-bottlenecks.csv"));
  const Report one_pass(fixture("one-pass.wgp"));
  for (const auto& row : expected_of_examples()) {
    if (row[0] == "tree_sum") continue;  // it has several configurations
    // The report's note names the pipes for textures and constants as left out.
    if (row[0] == "narrow_fetches" || row[0].starts_with("constants_")) continue;
    const Diagnosis& quick = diagnosis_of(one_pass, row[0]);
    const bool is_near = diagnosis_of(ncu, row[0]).sm.value() - quick.sm.value() <= 3;
    EXPECT_TRUE(is_near || quick.sm_may_be_low) << row[0];
  }
}

TEST(Examples, OnePassWarnsOfEachVerdictThatTooHighAnL2FigureGives) {
  const Report full(kFullRecording);
  const Report one_pass(fixture("one-pass.wgp"));
  std::vector<std::string> too_high;
  for (const Diagnosis& quick : one_pass.diagnoses()) {
    const std::string kernel = without_signature(quick.configuration->mean.kernel);
    if (quick.cause != "l2" || diagnosis_of(full, kernel).l2 >= 70) continue;
    too_high.push_back(kernel);
    EXPECT_THAT(quick.notes,
                testing::Contains(testing::Field(&analysis::KernelNote::name, "l2_may_be_high")));
  }
  EXPECT_THAT(too_high, testing::ElementsAre("filter_eight_at_once"));
}

TEST(Examples, TheSweepStaysApart) {
  const Report report(kFullRecording);
  std::vector<uint32_t> threads;
  for (const Diagnosis& diagnosis : report.diagnoses()) {
    const profile::MeasuredLaunch& launch = diagnosis.configuration->mean;
    if (!launch.kernel.starts_with("tree_sum(")) continue;
    threads.push_back(launch.block[0]);
    EXPECT_EQ(diagnosis.cause, "long_scoreboard");
  }
  EXPECT_THAT(threads, testing::UnorderedElementsAre(128, 256, 512, 1024));
}

TEST(Examples, TheRooflineCountsTheOperationsOfTheProduct) {
  const Report report(kFullRecording);
  constexpr double kOperations = 2.0 * 4096 * 4096 * 1024;
  for (const auto& [kernel, roof_name] :
       {std::pair{"product_on_fma_pipe", "FP32"}, {"product_on_tensor_cores", "Tensor"}}) {
    const Diagnosis& diagnosis = diagnosis_of(report, kernel);
    const auto roofs = analysis::find_roofs(report.rules, diagnosis.evaluate(report.rules));
    ASSERT_EQ(roofs.size(), 3U);
    const analysis::Roof& roof = roofs[roof_name == std::string("FP32") ? 1 : 2];
    EXPECT_NEAR(roof.flops.value() * *diagnosis.configuration->total_ns / 1e9 / kOperations, 1,
                0.01);
    EXPECT_NEAR(roof.peak_bytes, 3.35e12, 0.02e12);  // the H100's data sheet
  }
}

TEST(NcuSamples, GetTheirVerdictsFromBothPages) {
  for (const char* page : {"ncu-raw.csv", "ncu-details.csv"}) {
    const Report report(fixture(page));
    std::vector<std::string> said;
    for (const char* kernel : {"k_copy", "k_fma", "k_chase"}) {
      const Diagnosis& diagnosis = diagnosis_of(report, kernel);
      said.push_back(fmt::format("{} {}", diagnosis.verdict, first_cure_of(diagnosis)));
    }
    EXPECT_THAT(said, ElementsAre("memory-bound healthy", "compute-bound healthy",
                                  "latency-bound few_warps"));
    EXPECT_THAT(report.losses(), IsEmpty());
  }
}

TEST(WhatIf, KeepsTheKernelsAnswerUntilAFigureThatItDependsOnChanges) {
  const Report report(kFullRecording);
  for (const Diagnosis& diagnosis : report.diagnoses()) {
    SCOPED_TRACE(diagnosis.configuration->mean.kernel);
    analysis::WhatIfPanel panel(report.rules, diagnosis);
    const double dram = diagnosis.dram.value_or(0), sm = diagnosis.sm.value_or(0);
    const analysis::WhatIfAnswer own = panel.ask({dram, sm, diagnosis.occupancy.value_or(0)});
    EXPECT_EQ(own.cause, diagnosis.cause);
    EXPECT_EQ(own.cure, diagnosis.cures.empty() ? "" : diagnosis.cures[0].name);
    EXPECT_EQ(panel.ask({dram, sm, 5}).verdict, diagnosis.verdict);
  }
}

TEST(WhatIf, FollowsTheThreeNumbersUnlessACacheIsFull) {
  const Report report(kFullRecording);
  for (const Diagnosis& diagnosis : report.diagnoses()) {
    SCOPED_TRACE(diagnosis.configuration->mean.kernel);
    analysis::WhatIfPanel panel(report.rules, diagnosis);
    if (diagnosis.l1 >= 70) {
      EXPECT_EQ(panel.ask({10, 10, 10}).verdict, "memory-bound");
    }
    if (diagnosis.l1 >= 70 || diagnosis.l2 >= 70) continue;
    EXPECT_EQ(panel.ask({70, 69, 90}).verdict, "memory-bound");
    EXPECT_EQ(panel.ask({69, 70, 90}).verdict, "compute-bound");
    EXPECT_EQ(panel.ask({70, 70, 90}).cause, "both_roofs");
    EXPECT_EQ(panel.ask({40, 69, 90}).verdict, "balanced");
    EXPECT_EQ(panel.ask({39, 60, 90}).verdict, "latency-bound");
  }
  analysis::WhatIfPanel walk(report.rules, diagnosis_of(report, "walk_with_few_warps"));
  EXPECT_EQ(walk.ask({10, 10, 10}).cause, "occupancy");
  EXPECT_EQ(walk.ask({10, 10, 10}).cure, "few_warps");
  EXPECT_EQ(walk.ask({10, 10, 90}).cure, "long_scoreboard");
  analysis::WhatIfPanel copy(report.rules, diagnosis_of(report, "copy_vectors"));
  EXPECT_EQ(copy.ask({10, 10, 10}).cure, "few_warps");
  EXPECT_EQ(copy.ask({10, 10, 90}).cure, "long_scoreboard");
  EXPECT_EQ(copy.ask({90, 10, 10}).cure, "");
}

using Metrics = std::map<std::string, double>;
const std::string kOfPeak = ".avg.pct_of_peak_sustained_elapsed";

profile::MeasuredLaunch made_up(const Metrics& metrics, uint32_t blocks = 10'000,
                                uint32_t threads = 256) {
  profile::MeasuredLaunch launch{
      .kernel = "k", .arch = 90, .grid = {blocks, 1, 1}, .block = {threads, 1, 1}};
  const auto names = std::make_shared<std::vector<std::string>>();
  for (const auto& [name, value] : metrics) {
    names->push_back(name);
    launch.metrics.values.push_back(value);
  }
  launch.metrics.names = names;
  return launch;
}

// Of a kernel at 10% DRAM and 10% SM, unless the metrics say otherwise.
std::string first_cure_with(Metrics metrics) {
  static const rules::RuleSet shipped = rules::load_rules();
  metrics.insert({{"gpu__dram_throughput" + kOfPeak, 10},
                  {"sm__throughput" + kOfPeak, 10},
                  {"gpu__time_duration.sum", 1e6},
                  {"launch__sm_count", 100},
                  {"launch__registers_per_thread", 32},
                  {"smsp__average_warp_latency_per_inst_issued.ratio", 20}});
  const auto merged = analysis::merge_launches({.launches = {made_up(metrics, 64'000)}});
  return first_cure_of(analysis::diagnose(shipped, merged, {})[0]);
}

TEST(Cures, EachStallHasOneUnlessTheIssueSlotsAreUsed) {
  for (const std::string_view stall : kSampledStalls) {
    if (stall.ends_with("selected") || stall == "other") continue;
    const auto metric =
        fmt::format("smsp__average_warps_issue_stalled_{}_per_issue_active.ratio", stall);
    EXPECT_EQ(first_cure_with({{metric, 15}}), stall);
    EXPECT_EQ(first_cure_with({{metric, 15}, {"smsp__issue_active.avg.per_cycle_active", 0.8}}),
              "");
  }
}

TEST(Cures, OneIsLeftWhereNoStallStandsOut) {
  EXPECT_EQ(first_cure_with({{"smsp__issue_active.avg.per_cycle_active", 0.1}}),
            "no_eligible_warp");
}

TEST(Cures, FullPipesAreHealthyOnlyWithUsefulInstructions) {
  const auto cure_with_much = [](const std::string& kind, double accesses) {
    return first_cure_with(
        {{"sm__throughput" + kOfPeak, 85},
         {"smsp__inst_executed.sum", 1000},
         {"smsp__thread_inst_executed_per_inst_executed.ratio", 32},
         {"l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum", accesses},
         {"l1tex__t_requests_pipe_lsu_mem_global_op_st.sum", 0},
         {"smsp__sass_thread_inst_executed_op_" + kind + "_pred_on.sum", 16'000}});
  };
  EXPECT_EQ(cure_with_much("integer", 50), "index_arithmetic");
  EXPECT_EQ(cure_with_much("integer", 1), "healthy") << "such as a hash";
  EXPECT_EQ(cure_with_much("conversion", 50), "conversions");
  EXPECT_EQ(cure_with_much("fp32", 50), "healthy");
}

TEST(Cures, TensorKernelsThatWaitForTheirTilesAreToldToPipeline) {
  const auto cure_with_copies = [](double asynchronous) {
    const std::string stall = "smsp__average_warps_issue_stalled_";
    return first_cure_with({{"sm__pipe_tensor_cycles_active" + kOfPeak, 35},
                            {stall + "long_scoreboard_per_issue_active.ratio", 4},
                            {stall + "barrier_per_issue_active.ratio", 4},
                            {"l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum", 100},
                            {"smsp__inst_executed_op_shared_st.sum", 100},
                            {"smsp__inst_executed_op_ldgsts.sum", asynchronous}});
  };
  EXPECT_EQ(cure_with_copies(0), "pipelining");
  EXPECT_NE(cure_with_copies(100), "pipelining");
}

// These two cannot come first on an H100, so their examples' measurements are altered.
TEST(Cures, SlowFp64AndMiscApplyToTheirExamplesOnAnotherGpu) {
  const Report report(kFullRecording);
  const auto cure_with = [&](const char* kernel, const std::map<std::string, double>& factors) {
    profile::MeasuredLaunch launch = diagnosis_of(report, kernel).configuration->mean;
    const std::vector<std::string>& names = *launch.metrics.names;
    for (const auto& [metric, factor] : factors) {
      launch.metrics.values.at(std::ranges::find(names, metric) - names.begin()) *= factor;
    }
    const auto merged = analysis::merge_launches({.launches = {launch}});
    return first_cure_of(analysis::diagnose(report.rules, merged, {})[0]);
  };
  const std::string fp64_lanes = "sm__sass_thread_inst_executed_op_dfma_pred_on.sum.peak_sustained";
  EXPECT_EQ(cure_with("multiply_add_fp64", {{fp64_lanes, 1.0 / 32}}), "slow_fp64");
  EXPECT_EQ(cure_with("multiply_add_fp32", {{fp64_lanes, 1.0 / 32}}), "healthy");
  const std::string stall = "smsp__average_warps_issue_stalled_";
  EXPECT_EQ(
      cure_with("steps_with_yields", {{stall + "misc_per_issue_active.ratio", 16},
                                      {stall + "branch_resolving_per_issue_active.ratio", 0}}),
      "misc");
}

TEST(Examples, CoverEveryCureThatAnH100CanNeedFirst) {
  std::set<std::string> uncovered;
  const rules::RuleSet shipped = rules::load_rules();
  for (const rules::CureRule& cure : shipped.cures) uncovered.insert(cure.name);
  for (const auto& row : expected_of_examples()) {
    uncovered.erase(row[2]);
    uncovered.erase(row[4]);
  }
  for (const Explained& each : kExplained) uncovered.erase(each.cure);
  // The tests of Cures have made-up or altered launches for these, but for l1_traffic, which is for
  // where nothing more exact was measured.
  EXPECT_THAT(uncovered, ElementsAre("conversions", "index_arithmetic", "l1_traffic", "misc",
                                     "no_eligible_warp", "pipelining", "slow_fp64"));
}

TEST(Configurations, WeighRatesByDurationAndAverageCounts) {
  const auto timed = [](double ns, double percent, uint32_t blocks) {
    return made_up({{"gpu__time_duration.sum", ns}, {"a__b.sum", ns}, {"c__d.pct", percent}},
                   blocks);
  };
  const auto merged = analysis::merge_launches(
      {.launches = {timed(50, 1, 7), timed(100, 10, 8), timed(300, 90, 8),
                    made_up({{"e__f.sum", 5}, {"gpu__time_duration.sum", 200}}, 8)}});
  ASSERT_EQ(merged.list.size(), 2U);
  EXPECT_THAT(merged.ids, ElementsAre(2, 1, 1, 1));
  EXPECT_EQ(merged.list[0].total_ns, 600);
  EXPECT_EQ(merged.list[0].mean.metrics.find("a__b.sum"), 200);
  EXPECT_EQ(merged.list[0].mean.metrics.find("c__d.pct"), 70);
  EXPECT_EQ(merged.list[0].mean.metrics.find("e__f.sum"), 5);
}

}  // namespace
}  // namespace warpglass::test
