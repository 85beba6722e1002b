// Lane shares, waves and findings, on traces small enough to work out by hand.
#include <gmock/gmock.h>

#include "analysis/calls/profile_builder.h"
#include "analysis/counters/waves.h"

namespace warpglass::test {
namespace {

using analysis::Finding;
using analysis::Report;
using testing::Contains;
using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;

constexpr uint64_t kMicrosecond = 1000;

// A warp of kernel "k" that makes one call after another, with no time between them.
class CallSequence {
 public:
  explicit CallSequence(uint32_t lanes = kAllLanes) : steps_{{0, start("k"), lanes}} {}

  CallSequence& then(const std::string& callee, uint32_t lanes, uint64_t duration_ns) {
    const uint64_t now_ns = steps_.back().time_ns;
    steps_.push_back({now_ns, call("k", callee), lanes});
    steps_.push_back({now_ns + duration_ns, ret(callee), lanes});
    return *this;
  }

  Report report() {
    steps_.push_back({steps_.back().time_ns, exit_in("k"), steps_[0].lanes});
    ProfileBuilder builder;
    builder.launch_warp(steps_);
    return report_of(builder);
  }

 private:
  std::vector<Step> steps_;
};

// Active, finished, waiting for another path, in lane nanoseconds.
std::array<uint64_t, 3> lane_time(const Report& report) {
  const profile::LaneTime& time = report.kernels().at(0).totals->lane_time;
  return {time.active_ns, time.finished_ns, time.path_wait_ns};
}

std::vector<std::string_view> finding_kinds(const Report& report) {
  std::vector<std::string_view> kinds;
  kinds.reserve(report.findings().size());
  for (const Finding& finding : report.findings()) kinds.push_back(finding.kind);
  return kinds;
}

void add_block(ProfileBuilder& builder, uint32_t block, uint32_t sm, uint64_t start_us,
               uint64_t end_us) {
  builder.warp({{start_us * kMicrosecond, start("k")},
                {start_us * kMicrosecond, call("k", "f")},
                {end_us * kMicrosecond, ret("f")},
                {end_us * kMicrosecond, exit_in("k")}},
               block, sm);
}

TEST(Lanes, ThatAreParkedUntilTheExitHaveFinished) {
  const Report report = CallSequence(3).then("step", 3, 10).then("step", 2, 30).report();
  EXPECT_THAT(lane_time(report), ElementsAre(50, 30, 0));
}

TEST(Lanes, ThatCallAgainWereWaitingForAnotherPath) {
  const Report report =
      CallSequence(3).then("step", 3, 10).then("rare", 2, 30).then("step", 3, 10).report();
  EXPECT_THAT(lane_time(report), ElementsAre(70, 0, 30));
}

TEST(Lanes, InTheTwoArmsOfABranchWaitForAnotherPath) {
  const Report report =
      CallSequence(3).then("left", 1, 10).then("right", 2, 30).then("after", 3, 5).report();
  EXPECT_THAT(lane_time(report), ElementsAre(50, 0, 40));
}

TEST(Lanes, ThatSitOutALoopBeforeAnEpilogueHaveFinished) {
  const Report report =
      CallSequence(3).then("step", 3, 10).then("step", 2, 30).then("tally", 3, 5).report();
  EXPECT_THAT(lane_time(report), ElementsAre(60, 30, 0));
}

TEST(Lanes, ThatSitOutAnInnerLoopWereWaitingForAnotherPath) {
  CallSequence warp(3);
  warp.then("step", 3, 10).then("step", 2, 30).then("tally", 3, 5).then("step", 3, 10);
  EXPECT_THAT(lane_time(warp.report()), ElementsAre(80, 0, 30));
}

TEST(Lanes, ThatWereRunningStayActiveUpToACallOfOthers) {
  ProfileBuilder builder;
  builder.launch_warp({{0, start("k"), 0xF},
                       {10, exit_in("k"), 0x1},
                       {20, call("k", "f"), 0x2},
                       {50, ret("f"), 0x2},
                       {60, exit_in("k"), 0xE}});
  const Report report = report_of(builder);
  EXPECT_EQ(node_at(report, "k").active_ns, 4 * 10 + 1 * 10 + 3 * 10U);
  EXPECT_THAT(lane_time(report), ElementsAre(110, 50 + 2 * 40, 0));
}

TEST(Lanes, HaveSharesThatAddUpToOne) {
  ProfileBuilder builder;
  builder.context.sm_count = 4;
  builder.launch("k", 2, 16);
  builder.warp({{0, start("k"), 0xFFFF}, {100, exit_in("k"), 0xFFFF}}, 0, 0);
  builder.warp({{0, start("k"), 0xFFFF}, {0, exit_in("k"), 0xFF}, {60, exit_in("k"), 0xFF00}}, 1,
               3);
  const analysis::LaneUse lanes = report_of(builder).kernels().at(0).lanes;
  EXPECT_DOUBLE_EQ(*lanes.sm_idle, (0 + 40 + 100 + 100) / 400.0);
  EXPECT_DOUBLE_EQ(lanes.shares->never_launched, 0.4 * 0.5);
  EXPECT_DOUBLE_EQ(lanes.shares->finished_early, 0.4 * 8 * 60 / (32 * 160));
  EXPECT_DOUBLE_EQ(lanes.shares->active, 0.4 * (16 * 100 + 8 * 60) / (32 * 160));
  EXPECT_EQ(lanes.shares->path_wait, 0);
}

TEST(Waves, FollowEachSmsResidentBlocksWhateverTheOrderInTheChunk) {
  ProfileBuilder builder;
  builder.context.sm_count = 2;
  builder.launch("k", 5);
  add_block(builder, 4, 0, 100, 200);
  add_block(builder, 0, 0, 0, 100);
  add_block(builder, 1, 1, 1, 100);
  add_block(builder, 2, 0, 2, 101);
  add_block(builder, 3, 1, 3, 102);
  const Report report = report_of(builder);
  EXPECT_THAT(analysis::waves_from_start(report.kernels()[0].totals->longest.at(0)),
              ElementsAre(FieldsAre(1, 1, 4, 0, 3'000, 102'000),
                          FieldsAre(2, 2, 1, 100'000, 100'000, 200'000)));
  ASSERT_THAT(finding_kinds(report), ElementsAre("late_wave"));
  EXPECT_THAT(report.findings()[0].text, HasSubstr("wave 2 has only 1 block, against 4"));
}

TEST(IdleSms, AreBlamedOnTheLaunchesThatCauseThem) {
  ProfileBuilder builder;
  builder.context.sm_count = 2;
  builder.launch("k", 2);  // the longest, with a short tail
  add_block(builder, 0, 0, 0, 100);
  add_block(builder, 1, 1, 0, 70);
  for (const uint64_t start_us : {100, 200}) {
    builder.launch("k", 1);
    add_block(builder, 0, 0, start_us, start_us + start_us / 4);
  }
  const Report report = report_of(builder);
  ASSERT_THAT(finding_kinds(report), ElementsAre("small_grid"));
  EXPECT_THAT(report.findings()[0].text, HasSubstr("launches such as 3: 1 block for 2 SMs"));
}

TEST(Waves, CountABlockAsLateThatStartsOnWhatFinishedWarpsFreed) {
  ProfileBuilder builder;
  builder.launch("k", 3, 64);
  for (const uint32_t block : {0, 1}) {
    builder.warp({{0, start("k")}, {10, exit_in("k")}}, block, 0, 0);
    builder.warp({{0, start("k")}, {90, exit_in("k")}}, block, 0, 1);
  }
  for (const uint32_t warp : {0, 1}) {
    builder.warp({{20, start("k")}, {30, exit_in("k")}}, 2, 0, warp);
  }
  EXPECT_THAT(analysis::waves_from_start(report_of(builder).kernels()[0].totals->longest.at(0)),
              ElementsAre(FieldsAre(1, 1, 2, 0, 0, 90), FieldsAre(2, 2, 1, 20, 20, 30)));
}

// Two streams take turns, and each one's pages arrive a thousand blocks at a time.
TEST(Waves, AreRightThoughAnSmsWarpsArriveOutOfOrder) {
  constexpr uint32_t kBlocks = 50'000;
  profile::BlockSchedule schedule(1);
  for (uint32_t arrival = 0; arrival < kBlocks; ++arrival) {
    const uint32_t block = arrival / 2000 * 2000 + arrival % 1000 * 2 + arrival / 1000 % 2;
    schedule.warp_started(0, block, 10 * block);
    schedule.warp_ended(0, block, 10 * block, 10 * block + 20);
  }
  schedule.finish();
  EXPECT_EQ(schedule.waves().front().blocks, 2U);
  EXPECT_EQ(schedule.waves().back().number, kBlocks / 2);
}

// A long warp keeps its page open, and with it the records of the short ones before it.
TEST(Waves, AreRightThoughSomeWarpsArriveVeryLate) {
  constexpr uint32_t kBlocks = 50'000;
  profile::BlockSchedule schedule(2);
  const auto add_warp = [&](uint32_t block) {
    schedule.warp_started(0, block, 10 * block);
    schedule.warp_ended(0, block, 10 * block, 10 * block + 20);
  };
  const auto is_late = [](uint32_t block) { return block >= 100 && block < 180; };
  for (uint32_t block = 0; block < kBlocks; ++block) {
    add_warp(block);
    if (!is_late(block)) add_warp(block);
  }
  for (uint32_t block = 0; block < kBlocks; ++block) {
    if (is_late(block)) add_warp(block);
  }
  schedule.finish();
  EXPECT_EQ(schedule.waves().back().number, kBlocks / 2);
}

TEST(Waves, AreMergedInTheMiddleWhenThereAreMany) {
  ProfileBuilder builder;
  builder.launch("k", 500);
  for (uint32_t block = 0; block < 500; ++block) add_block(builder, block, 0, block, block + 1);
  const auto waves =
      analysis::waves_from_start(report_of(builder).kernels()[0].totals->longest.at(0));
  ASSERT_EQ(waves.size(), profile::BlockSchedule::kMaxWaves);
  EXPECT_THAT(waves[31], FieldsAre(32, 468, 437, 31'000, 467'000, 468'000));
  EXPECT_THAT(waves.back(), FieldsAre(500, 500, 1, 499'000, 499'000, 500'000));
}

TEST(Waves, AreKeptForTheLongestLaunchesOnly) {
  ProfileBuilder builder;
  for (uint64_t i = 1; i <= 150; ++i) {
    builder.launch_warp({{1000 * i, start("k")}, {1000 * i + i * 7 % 151, exit_in("k")}});
  }
  const Report report = report_of(builder);
  const auto& longest = report.kernels()[0].totals->longest;
  ASSERT_EQ(longest.size(), 100U);
  EXPECT_EQ(longest.front().launch.duration_ns(), 150U);
  EXPECT_EQ(longest.back().launch.duration_ns(), 51U);
}

TEST(Sampling, LeavesCountsUnscaledAndTheTailUnknown) {
  ProfileBuilder builder;
  builder.process.selection.sample_blocks = 4;
  builder.launch("k", 9);
  for (const uint32_t block : {0, 4, 8}) add_block(builder, block, 0, block, block + 1);
  const Report report = report_of(builder);
  EXPECT_TRUE(report.losses().empty());
  EXPECT_EQ(function_named(report, "f").calls, 3 * 32U);
  EXPECT_EQ(report.kernels()[0].lanes.sm_idle, std::nullopt);
  EXPECT_EQ(report.kernels()[0].lanes.shares->active, 1);
  EXPECT_TRUE(report.kernels()[0].totals->longest.empty());
  EXPECT_THAT(report.scope(), Contains(HasSubstr("One block in 4")));
}

TEST(Findings, NameTheLongCaseAndPutTheLargestLossFirst) {
  CallSequence warp;
  warp.then("setup", kAllLanes, 10);
  for (int i = 0; i < 10; ++i) {
    const uint32_t alive = i < 7 ? kAllLanes : 0xFFFF;
    warp.then("distance", alive, 10).then("collide", 3, 100).then("cross", alive & ~3U, 10);
  }
  const Report report = warp.report();
  ASSERT_THAT(finding_kinds(report), ElementsAre("path_wait", "finished_early"));
  EXPECT_EQ(report.findings()[0].function, "collide");
  EXPECT_THAT(report.findings()[0].text, HasSubstr("83% of the warps' time, with 2.0 of 32 lanes"));
}

TEST(Findings, NameASmallGridAndPartialWarps) {
  ProfileBuilder builder;
  builder.context.sm_count = 4;
  builder.launch_warp({{0, start("k"), 1}, {100, exit_in("k"), 1}});
  const Report report = report_of(builder);
  ASSERT_THAT(finding_kinds(report), ElementsAre("small_grid", "partial_warps", "no_calls"));
  EXPECT_THAT(report.findings()[0].text, HasSubstr("1 block for 4 SMs"));
}

TEST(Findings, NameATailOnlyIfItIsLongerThanAnyLaunchHas) {
  for (const uint64_t scale : {1, 100}) {
    ProfileBuilder builder;
    builder.context.sm_count = 2;
    builder.launch("k", 2);
    add_block(builder, 0, 0, 0, scale);
    add_block(builder, 1, 1, 0, 4 * scale);
    EXPECT_THAT(finding_kinds(report_of(builder)),
                ElementsAre(scale == 1 ? "no_large_loss" : "tail"));
  }
}

TEST(Findings, CallOnlyAKernelWithCallsHealthy) {
  EXPECT_THAT(finding_kinds(CallSequence().then("f", kAllLanes, 100).report()),
              ElementsAre("no_large_loss"));
  ProfileBuilder builder;
  builder.launch_warp({{0, start("k")}, {100, exit_in("k")}});
  EXPECT_THAT(finding_kinds(report_of(builder)), ElementsAre("no_calls"));
}

}  // namespace
}  // namespace warpglass::test
