// The advisor, on launches whose balanced time can be worked out by hand, and on real recordings.
#include <gmock/gmock.h>

#include "analysis/calls/profile_builder.h"

namespace warpglass::test {
namespace {

using analysis::Cure;

struct Turn {
  std::string callee;
  uint32_t lanes;
  uint64_t duration_ns;
};

std::vector<Turn> repeated(size_t times, const std::vector<Turn>& turns,
                           std::vector<Turn> before = {}) {
  for (size_t i = 0; i < times; ++i) before.insert(before.end(), turns.begin(), turns.end());
  return before;
}

// A launch on one SM of warps that are all alike, of which `resident` run at once.
void add_launch(ProfileBuilder& builder, uint32_t warps, uint32_t resident,
                const std::vector<Turn>& turns, const std::string& kernel = "k",
                uint32_t warps_in_block = 1) {
  uint64_t warp_ns = 0;
  for (const Turn& turn : turns) warp_ns += turn.duration_ns;
  builder.launch(kernel, warps / warps_in_block, 32 * warps_in_block);
  for (uint32_t warp = 0; warp < warps; ++warp) {
    uint64_t now_ns = warp / resident * warp_ns;
    std::vector<Step> steps{{now_ns, start(kernel)}};
    for (const Turn& turn : turns) {
      steps.push_back({now_ns, call(kernel, turn.callee), turn.lanes});
      now_ns += turn.duration_ns;
      steps.push_back({now_ns, ret(turn.callee), turn.lanes});
    }
    steps.push_back({now_ns, exit_in(kernel)});
    builder.warp(steps, warp / warps_in_block, 0, warp % warps_in_block);
  }
}

struct Advised {
  analysis::BalanceAdvice advice;
  std::map<std::string, std::string> findings;  // by kind
};

Advised advised(const analysis::Report& report) {
  Advised result{report.kernels().at(0).balance};
  result.advice.long_case = {};  // it points into the report
  for (const auto& finding : report.findings()) {
    result.findings[std::string(finding.kind)] = finding.text;
  }
  return result;
}

Advised advised(uint32_t warps, uint32_t resident, const std::vector<Turn>& turns,
                const std::string& kernel = "k") {
  ProfileBuilder builder;
  add_launch(builder, warps, resident, turns, kernel);
  return advised(report_of(builder));
}

// Half of the tasks have two steps, and half have twenty.
std::vector<Turn> half_long() {
  return repeated(18, {{"step", 0xAAAAAAAA, 100}}, repeated(2, {{"step", kAllLanes, 100}}));
}

TEST(BalanceAdvice, IsNothingForEqualTasks) {
  for (const uint32_t resident : {2, 16, 64}) {
    const Advised result = advised(64, resident, repeated(10, {{"step", kAllLanes, 100}}));
    EXPECT_NEAR(result.advice.compaction.value_or(0), 1, 0.001);
    EXPECT_EQ(result.advice.cure, Cure::kNone);
    EXPECT_FALSE(result.findings.contains("balance"));
  }
}

TEST(BalanceAdvice, GivesACrowdedSmTheTimeOfItsFinishedLanes) {
  const Advised result = advised(64, 64, half_long());
  EXPECT_NEAR(result.advice.compaction.value_or(0), 20.0 / 11, 0.001);
  EXPECT_EQ(result.advice.regrouping, std::nullopt);
  EXPECT_EQ(result.findings.at("balance"),
            "With warpglass/balance.cuh, k should run about 1.8 times as fast by compaction. The "
            "recipe is in docs/guides/load-imbalance.md, under \"Compact\".");
}

TEST(BalanceAdvice, PromisesNothingWhereTheLongestTaskTakesTheWholeLaunch) {
  const Advised result = advised(8, 8, half_long());
  EXPECT_TRUE(result.findings.contains("finished_early"));
  EXPECT_NEAR(result.advice.compaction.value_or(0), 1, 0.001);
  EXPECT_EQ(result.advice.cure, Cure::kNone);
}

TEST(BalanceAdvice, RefillsTheLanesOfALaunchWithManyWaves) {
  EXPECT_NEAR(advised(200, 4, half_long()).advice.compaction.value_or(0), 20.0 / 11, 0.03);
}

TEST(BalanceAdvice, NamesTheLongCaseAndRunsItOnWarpsAsFullAsTheBlockAllows) {
  std::vector<Turn> turns;
  for (const uint32_t quarter : {0x11111111U, 0x22222222U, 0x44444444U, 0x88888888U}) {
    turns = repeated(1, {{"fly", kAllLanes, 100'000}, {"collide", quarter, 400'000}}, turns);
  }
  for (const uint32_t warps_in_block : {1, 2, 16}) {
    ProfileBuilder builder;
    add_launch(builder, 64, 64, repeated(10, turns), "k", warps_in_block);
    const Advised result = advised(report_of(builder));
    EXPECT_NEAR(result.advice.compaction.value_or(0), 1, 0.05);
    // 500 us in an iteration become 100 + 400 / 4, and half a warp's tasks are parked.
    EXPECT_NEAR(result.advice.regrouping.value_or(0), 2.5 * warps_in_block / (warps_in_block + 0.5),
                0.1);
    EXPECT_THAT(result.findings.at("balance"),
                testing::AllOf(testing::HasSubstr("with collide as the long case"),
                               testing::HasSubstr("under \"Regroup\"")));
  }
}

// The same work in steps of 5 us, to each of which regrouping adds its own cost.
TEST(BalanceAdvice, ChargesRegroupingForEachStep) {
  const auto turns = repeated(20, {{"fly", kAllLanes, 1000},
                                   {"collide", 0x11111111, 4000},
                                   {"fly", kAllLanes, 1000},
                                   {"collide", 0x88888888, 4000},
                                   {"fly", kAllLanes, 1000},
                                   {"collide", 0x22222222, 4000},
                                   {"fly", kAllLanes, 1000},
                                   {"collide", 0x44444444, 4000}});
  ProfileBuilder builder;
  add_launch(builder, 64, 64, turns, "k", 16);
  EXPECT_NEAR(advised(report_of(builder)).advice.regrouping.value_or(0),
              5000 / (2000 + profile::kRegroupingNs) * 16 / 16.5, 0.03);
}

TEST(BalanceAdvice, WeighsLaunchesByTheirTime) {
  ProfileBuilder builder;
  add_launch(builder, 64, 64, half_long());
  add_launch(builder, 64, 64, repeated(20, {{"step", kAllLanes, 100}}));
  EXPECT_NEAR(advised(report_of(builder)).advice.compaction.value_or(0), 40.0 / 31, 0.001);
}

TEST(BalanceAdvice, IsUnknownWithoutAWholeLaunch) {
  ProfileBuilder builder;
  builder.launch("k", 2);
  builder.warp({{0, start("k")}, {10, exit_in("k"), 0xFFFF}, {1000, exit_in("k"), 0xFFFF0000}});
  const Advised result = advised(report_of(builder));
  EXPECT_EQ(result.advice.compaction, std::nullopt);
  EXPECT_EQ(result.advice.cure, Cure::kNone);
}

TEST(BalanceAdvice, IsNothingForAKernelThatUsesTheLibrary) {
  const Advised result = advised(64, 64, half_long(), "_Z1kN9warpglass5TasksI3SumLj1EEE");
  EXPECT_EQ(result.advice.cure, Cure::kNone);
  EXPECT_TRUE(result.findings.contains("balanced"));
  EXPECT_FALSE(result.findings.contains("finished_early"));
}

}  // namespace
}  // namespace warpglass::test
