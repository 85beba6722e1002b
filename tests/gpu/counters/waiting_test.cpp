// No mode may hang on a kernel that waits. The programs print whether one gave up.
#include <gmock/gmock.h>

#include "gpu/counters/measured_run.h"

namespace warpglass::test {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

class Waiting : public testing::TestWithParam<std::string> {};

TEST_P(Waiting, KernelsGoOnAndAreALoss) {
  EXPECT_THAT(MeasuredRun({GetParam()}, "pair", "polling").losses(),
              Contains(AllOf(HasSubstr("3 launches of await_flag"), HasSubstr("polls memory"))));
}

INSTANTIATE_TEST_SUITE_P(InEachMode, Waiting,
                         testing::Values("--counters", "--counters=full", "--samples",
                                         "--probe=instructions"),
                         [](const auto& mode) { return std::to_string(mode.index); });

TEST(Polling, ForTheHostIsALoss) {
  EXPECT_THAT(MeasuredRun({"--counters"}, "for_the_host", "polling").losses(),
              ElementsAre(AllOf(HasSubstr("polls memory"), HasSubstr("pinned"))));
}

TEST(Polling, ByAStreamDoesNotHoldUpTheLaunchThatEndsIt) {
  EXPECT_THAT(MeasuredRun({"--counters"}, "stream_waits", "polling").losses(),
              ElementsAre(HasSubstr("still running")));
}

TEST(Polling, ByAGraphsHostFunctionIsALoss) {
  EXPECT_THAT(MeasuredRun({"--counters"}, "host_node_waits", "polling").losses(),
              ElementsAre(HasSubstr("calls the host")));
}

TEST(Polling, WithinAKernelIsMeasuredAsEver) {
  const MeasuredRun counted({"--metrics", "smsp__warps_launched"}, "lock", "polling");
  EXPECT_THAT(counted.losses(), IsEmpty());
  std::vector<double> warps;
  for (const auto& launch : counted.measured().launches) {
    warps.push_back(launch.metrics.find("smsp__warps_launched.sum").value_or(0));
  }
  EXPECT_THAT(warps, ElementsAre(100, 200, 300));

  const MeasuredRun sampled({"--samples", "--counters=full", "--launch-count=1"}, "lock",
                            "polling");
  EXPECT_THAT(sampled.losses(), IsEmpty());
  const profile::SampledKernel& kernel = sampled.sampled("count_under_lock");
  EXPECT_EQ(
      std::ranges::min(kernel.instructions, {}, &profile::SampledInstruction::offset).executed,
      100);
  EXPECT_TRUE(
      std::ranges::any_of(kernel.instructions, [](auto& each) { return !each.stalls.empty(); }));
}

TEST(Polling, InAGraphIsMeasuredAsEver) {
  for (const char* metrics : {"smsp__warps_launched", "smsp__warps_launched,sm__throughput"}) {
    const MeasuredRun run({"--metrics", metrics}, "lock_in_graph", "polling");
    EXPECT_THAT(run.losses(), IsEmpty());
    std::vector<double> warps;
    for (const auto& launch : run.measured().launches)
      warps.push_back(launch.metrics.find("smsp__warps_launched.sum").value_or(0));
    EXPECT_THAT(warps, ElementsAre(100, 200, 100, 200));
  }
}

TEST(Polling, ThatWaitsOnlyInALaterLaunchLosesThatOne) {
  for (const char* scenario : {"graph_pair", "second_stream_comes_late"}) {
    const MeasuredRun run({"--counters", "--kernel=await"}, scenario, "polling");
    EXPECT_THAT(run.losses(), ElementsAre(HasSubstr("1 launch of await_flag: it polls")));
    EXPECT_THAT(run.grids(), ElementsAre(1, 1)) << scenario;
  }
}

TEST(Polling, ThatCannotBeReplayedIsALoss) {
  EXPECT_THAT(MeasuredRun({"--counters"}, "lock_beside_thread", "polling").losses(),
              ElementsAre(AllOf(HasSubstr("3 launches"), HasSubstr("managed memory"))));
}

TEST(Polling, CommunicationKernelsAreLeftOut) {
  const MeasuredRun run({"--counters"}, "collective", "polling");
  EXPECT_THAT(run.losses(), ElementsAre(HasSubstr("NCCL")));
  EXPECT_THAT(run.grids(), ElementsAre(2));
}

TEST(Polling, TheLimiterDeclinesIt) {
  EXPECT_THAT(MeasuredRun({"--limiter", "--kernel=await"}, "pair", "polling").losses(), IsEmpty());
}

TEST(ExplainOnGpu, SaysWhyAWaitingKernelHasNoVerdictAndCanLeaveItOut) {
  const ScratchFolder folder;
  const auto explain = [&](const std::string& filter) {
    return run_on_gpu({warpglass_program(), "explain", filter, "-o", folder / "run.wgp", "--",
                       test_program("polling"), "for_the_host"});
  };
  const Captured run = explain("--kernel=await");
  EXPECT_EQ(run.status.code, 0) << run.err;
  EXPECT_THAT(run.out, AllOf(HasSubstr("gave up: 0"),
                             HasSubstr("no verdict on await_flag: in its replay it did not end")));
  EXPECT_THAT(explain("--exclude=await").out, HasSubstr("No kernel was measured"));
}

TEST(ExplainOnGpu, EndsOnACtrlCThatTheProgramHandles) {
  const ScratchFolder folder;
  const Captured run = run_on_gpu({warpglass_program(), "explain", "-o", folder / "run.wgp", "--",
                                   test_program("polling"), "interrupted"});
  EXPECT_EQ(run.status.code, 130);
  EXPECT_THAT(run.err, AllOf(HasSubstr("interrupted"), Not(HasSubstr("run 2"))));
}

TEST(Slowness, OfATraceIsToldWithTheFlagThatHelps) {
  EXPECT_THAT(MeasuredRun({"--calls"}, "call_without_end", "polling").messages(),
              AllOf(HasSubstr("hundreds of times"), HasSubstr("--sample-blocks")));
}

}  // namespace
}  // namespace warpglass::test
