#include <fmt/format.h>
#include <gmock/gmock.h>

#include <numeric>

#include "analysis/report.h"
#include "gpu/counters/measured_run.h"

namespace warpglass::test {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::UnorderedElementsAre;
using Flags = std::vector<std::string>;

const Flags kOnePass{"--metrics", "smsp__warps_launched"};
const Flags kSeveralPasses{"--metrics", "smsp__warps_launched,sm__throughput"};

Flags operator+(Flags flags, const Flags& more) {
  flags.insert(flags.end(), more.begin(), more.end());
  return flags;
}

double value_of(const profile::MeasuredLaunch& launch, std::string_view metric) {
  return launch.metrics.find(metric).value_or(-1);
}

// The hardware's count of warps shows that each launch has its own counters.
void expect_own_counters(const MeasuredRun& run, size_t launches) {
  EXPECT_EQ(run.measured().launches.size(), launches);
  for (const auto& launch : run.measured().launches) {
    ASSERT_EQ(value_of(launch, "smsp__warps_launched.sum"),
              launch.grid[0] * ((launch.block[0] + 31) / 32))
        << launch.kernel << " " << launch.number;
  }
}

void expect_whole(const MeasuredRun& run, size_t launches) {
  EXPECT_THAT(run.losses(), IsEmpty());
  expect_own_counters(run, launches);
}

TEST(Counters, TheVerdictSetTakesOnePassAndSeesTheBusyPipe) {
  const MeasuredRun run({"--counters"}, "stalls");
  EXPECT_THAT(run.losses(), IsEmpty());
  ASSERT_THAT(run.grids(), ElementsAre(132, 2112, 132));
  const auto& chase = run.measured().launches[0];
  const auto& cosines = run.measured().launches[1];
  EXPECT_EQ(chase.passes, 1);
  EXPECT_GT(value_of(cosines, "sm__inst_executed_pipe_xu.avg.pct_of_peak_sustained_elapsed"), 85);
  EXPECT_GT(value_of(cosines, "sm__warps_active.avg.pct_of_peak_sustained_active"), 60);
  EXPECT_GT(
      value_of(chase, "smsp__average_warps_issue_stalled_long_scoreboard_per_issue_active.ratio"),
      10);
  EXPECT_GT(value_of(chase, "sm__cycles_elapsed.avg.per_second"), 1e8);
  EXPECT_EQ(value_of(chase, "launch__block_size"), 32);
  EXPECT_GT(value_of(chase, "launch__registers_per_thread"), 0);
}

TEST(Counters, EachLaunchHasItsOwn) {
  const MeasuredRun run(kOnePass, "in_turn");
  expect_whole(run, 100);
  std::vector<unsigned> expected(100);
  std::iota(expected.begin(), expected.end(), 1);
  EXPECT_EQ(run.grids(), expected);
}

TEST(Counters, FiltersSelectLaunches) {
  const MeasuredRun run(kOnePass + Flags{"--kernel", "two", "--launch-skip=2", "--launch-count=3"},
                        "in_turn");
  expect_whole(run, 3);
  ASSERT_THAT(run.grids(), ElementsAre(6, 8, 10));
  EXPECT_EQ(run.measured().launches[0].number, 3);
}

TEST(Counters, RangesSelectLaunches) {
  EXPECT_THAT(MeasuredRun({"--counters", "--nvtx", "step"}, "ranges").grids(), ElementsAre(2, 3));
  EXPECT_THAT(
      MeasuredRun({"--counters", "--nvtx=whole", "--profile-from-start=off"}, "ranges").grids(),
      ElementsAre(3, 4));
}

TEST(Counters, EachKernelOfAGraphHasItsOwn) {
  expect_whole(MeasuredRun(kOnePass, "graph"), 8 + 3 * 4 + 1);
  const MeasuredRun replayed(kSeveralPasses + Flags{"--kernel", "two", "--launch-skip=2"}, "graph");
  expect_whole(replayed, 1);
  EXPECT_THAT(replayed.grids(), ElementsAre(12));
}

TEST(Counters, FollowAGraphsUpdatesAndDisabledNodes) {
  const MeasuredRun run(kOnePass, "changed_graph", "mode_cases");
  expect_whole(run, 9);
  EXPECT_THAT(run.grids(), ElementsAre(1, 2, 3, 4, 5, 4, 4, 5, 4));
}

TEST(Counters, LeaveAGraphWithClustersAloneSinceCuptiWouldDropThem) {
  const MeasuredRun run(kOnePass, "clusters_after_graph", "graph_attributes");
  EXPECT_THAT(run.losses(), ElementsAre(AllOf(HasSubstr("2 launches"), HasSubstr("in clusters"))));
  expect_own_counters(run, 6);
  const MeasuredRun sampled({"--samples", "--counters=full"}, "clusters", "graph_attributes");
  EXPECT_EQ(sampled.sampled("add_cluster_size").launches, 4);
  EXPECT_THAT(MeasuredRun({"--counters=live"}, "clusters", "graph_attributes").losses(), IsEmpty());
}

TEST(Counters, OfACooperativeKernelInAGraphLeaveItsResult) {
  expect_whole(MeasuredRun(kOnePass, "cooperative", "graph_attributes"), 4);
}

TEST(Counters, OfAKernelIncludeThoseThatItLaunches) {
  for (const char* scenario : {"load_at_launch", "load_first"}) {
    const MeasuredRun run(kOnePass, scenario, "nested_launches");
    EXPECT_THAT(run.losses(), IsEmpty());
    std::vector<double> warps;
    for (const auto& launch : run.measured().launches) {
      warps.push_back(value_of(launch, "smsp__warps_launched.sum"));
    }
    EXPECT_THAT(warps, ElementsAre(1, ::testing::Ge(2 + 2 * 3), 4));
  }
}

TEST(Counters, ThreadsTakeTurns) { expect_whole(MeasuredRun(kOnePass, "threads"), 12); }

TEST(Counters, ContextsTakeTurns) { expect_whole(MeasuredRun(kOnePass, "contexts"), 12); }

TEST(Counters, ProcessesTakeTurns) {
  const MeasuredRun run(kOnePass, "processes");
  expect_whole(run, 4);
  EXPECT_THAT(run.grids(), UnorderedElementsAre(1, 2, 11, 12));
}

TEST(Counters, GoOnAfterAReset) { expect_whole(MeasuredRun(kOnePass, "reset"), 12); }

TEST(Counters, KernelReplayLeavesMemoryAndOutputAsOneRunDoes) {
  const MeasuredRun run({"--counters=full", "--metrics", "smsp__warps_launched"}, "side_effects");
  EXPECT_THAT(run.losses(), ElementsAre(HasSubstr("pinned memory")));
  std::vector<double> warps;
  for (const auto& launch : run.measured().launches) {
    if (launch.passes == 1) continue;
    const unsigned expected = launch.grid[0] * ((launch.block[0] + 31) / 32);
    warps.push_back(value_of(launch, "smsp__warps_launched.sum") / expected);
  }
  EXPECT_THAT(warps, ElementsAre(1, 1, 1));
}

TEST(Counters, ApplicationReplayJoinsThePassesOfEachBatch) {
  const MeasuredRun run(
      {"--metrics", "smsp__warps_launched,smsp__sass_thread_inst_executed", "--replay=application"},
      "in_turn");
  expect_whole(run, 100);
  EXPECT_THAT(run.messages(), HasSubstr("run 2 of the program"));
  // Every thread runs the same instructions.
  const auto by_thread = [](const profile::MeasuredLaunch& launch) {
    return value_of(launch, "smsp__sass_thread_inst_executed.sum") / (launch.grid[0] * 256);
  };
  EXPECT_GT(by_thread(run.measured().launches.at(0)), 3);
  EXPECT_EQ(by_thread(run.measured().launches.at(98)), by_thread(run.measured().launches[0]));
}

TEST(Counters, KernelsThatWaitForEachOtherCanBeLeftOut) {
  const MeasuredRun run({"--counters", "--exclude", "ping|pong"}, "handshake", "waiting");
  EXPECT_THAT(run.grids(), IsEmpty());
  EXPECT_THAT(run.losses(), IsEmpty());
}

TEST(Counters, ALaunchDoesNotWaitForEverForAnExcludedKernel) {
  EXPECT_THAT(
      MeasuredRun({"--counters", "--exclude", "ping|pong"}, "bystander", "waiting").losses(),
      ElementsAre(HasSubstr("still running")));
}

// It is here because it needs the GPU's memory to itself.
TEST(TraceBuffers, ShrinkForTheProgramsAllocation) {
  const MeasuredRun run({"--calls"}, "nearly_all_memory", "launches");
  EXPECT_THAT(run.messages(), HasSubstr("Recorded 2 launches"));
  const analysis::Report report(run.profile().path);
  EXPECT_TRUE(analysis::is_complete(report.losses()));
}

TEST(Counters, AFaultIsALoss) {
  const MeasuredRun run(kOnePass, "fault");
  EXPECT_THAT(run.losses(), Contains(AllOf(HasSubstr("add_two"), HasSubstr("failed"))));
  // The launch before it is in the same batch, which may go down with the context.
  if (run.grids().empty()) {
    EXPECT_THAT(run.losses(), Contains(HasSubstr("1 launch of add_one")));
  } else {
    expect_own_counters(run, 1);
  }
}

TEST(Counters, AKilledProgramKeepsItsWholeBatches) {
  const MeasuredRun run(kOnePass, "killed");
  EXPECT_FALSE(run.grids().empty());
  EXPECT_THAT(run.losses(), ElementsAre(HasSubstr("has no end")));
}

TEST(Counters, AnotherToolIsNamed) {
  EXPECT_THAT(MeasuredRun({"--counters"}, "another_tool").losses(),
              ElementsAre(HasSubstr("another profiler")));
}

TEST(Counters, MemoryStaysFlat) {
  const MeasuredRun run({"--counters"}, "many");
  EXPECT_EQ(run.grids().size(), 3000);
  EXPECT_THAT(run.messages(), AllOf(HasSubstr("times slower"), HasSubstr("--launch-count")));
  const auto peak = [&](const std::string& label) {
    return std::stol(run.messages().substr(run.messages().find(label) + label.size()));
  };
  EXPECT_LT(peak("peak KiB 1: ") - peak("peak KiB 0: "), 1024);
}

TEST(Counters, CallsAreTracedInARunOfTheirOwn) {
  const MeasuredRun run(kOnePass + Flags{"--calls"}, "few");
  expect_whole(run, 4);
  EXPECT_THAT(run.messages(), HasSubstr("counters for 4 launches, calls for 4 launches"));
}

TEST(Counters, OfReloadedModulesHaveTheirOwnNames) {
  const MeasuredRun run({"--counters=full", "--launch-skip=3", "--launch-count=5"}, "directly",
                        "reloading");
  ASSERT_EQ(run.measured().launches.size(), 5);
  for (const auto& launch : run.measured().launches) {
    EXPECT_EQ(launch.kernel, fmt::format("reloaded_{}", launch.grid[0]));
  }
}

TEST(Counters, ARangeSelectsItsBackwardPass) {
  if (!find_program("python3")) GTEST_SKIP() << "python3 is not on PATH";
  const ScratchFolder folder;
  const Captured run = run_on_gpu({warpglass_program(), "record", "--counters", "--nvtx=backward",
                                   "--kernel=spin", "-o", folder / "run.wgp", "--", "python3",
                                   test_program("pytorch_training.py"), "backward"});
  EXPECT_THAT(run.err, HasSubstr("counters for 3 launches"));
}

TEST(Probed, KernelsSeemToNeedWhatTheyDoUnrecorded) {
  EXPECT_THAT(MeasuredRun({"--probe=coalescing"}, "alternating", "launches").losses(), IsEmpty());
}

TEST(Counters, DoctorReadsOne) {
  EXPECT_THAT(run_on_gpu({warpglass_program(), "doctor"}).out, HasSubstr("ok    counters"));
}

}  // namespace
}  // namespace warpglass::test
