// `diff --fail-above` on whole runs. Those in pytorch/ were recorded on an H200 with PyTorch 2.11:
//
//     training-1, training-2   twelve steps of one transformer; the first starts 1.8 s more slowly,
//                              and in the second one cudaMalloc takes 10 ms
//     graphs-1, graphs-2       a hundred replays of a small model's graph
//     no-graphs                the same hundred steps, launched kernel by kernel
//     flash-attention          forty attention layers
//     math-attention           the same, on the backend that PyTorch falls back to
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "analysis/timeline/program.h"

namespace warpglass::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

Captured diff_of_pytorch(const std::string& before, const std::string& after,
                         std::vector<std::string> flags) {
  const std::string folder = PROJECT_FOLDER "/tests/analysis/timeline/pytorch/";
  flags.insert(flags.begin(),
               {WARPGLASS_PROGRAM, "diff", folder + before + ".wgp", folder + after + ".wgp"});
  return run_captured({flags});
}

TEST(RunDiff, HasNoTotalsWhereOnlyOneRunTimedWholeGraphs) {
  const Captured run = diff_of_pytorch("graph-whole", "graph-nodes", {"--fail-above", "5%"});
  EXPECT_EQ(run.status.code, 0) << run.out;
  EXPECT_THAT(unwrapped(run.out), HasSubstr("Only one run was recorded with --graphs whole"));
}

// A loop of a large kernel and a tiny one, which a test may vary.
struct Loop {
  uint64_t start_up_ns = 0;
  int steps = 200;
  std::function<uint64_t(int step)> large_ns = [](int /*step*/) { return 1000 * kUs; };
  std::function<uint64_t(int step)> host_ns = [](int /*step*/) { return 0; };
  uint64_t tiny_ns = 2 * kUs;
  std::string first_kernel = "fill";
  uint64_t first_ns = 20 * kUs;

  [[nodiscard]] Program program() const {
    Program run;
    run.launch(first_kernel, first_ns);
    run.sync();
    run.compute(start_up_ns);
    for (int step = 0; step < steps; ++step) {
      run.launch("large", large_ns(step));
      run.launch("tiny", tiny_ns);
      run.sync();
      run.compute(host_ns(step));
    }
    return run;
  }
};

Captured gate(const Program& before, const Program& after, std::vector<std::string> flags = {}) {
  const Recorded recorded(after);
  flags.insert(flags.end(), {recorded.path(), "--fail-above", "5%"});
  return Recorded(before).run("diff", flags);
}

Captured gate(const Loop& before, const Loop& after, std::vector<std::string> flags = {}) {
  return gate(before.program(), after.program(), std::move(flags));
}

TEST(RunDiff, PassesIdenticalRunsOfPytorch) {
  for (const auto& [one, other] :
       {std::pair("training-1", "training-2"), {"graphs-1", "graphs-2"}}) {
    for (const Captured& run : {diff_of_pytorch(one, other, {"--fail-above", "1%"}),
                                diff_of_pytorch(other, one, {"--fail-above", "1%"})}) {
      EXPECT_EQ(run.status.code, 0) << run.err;
    }
  }
}

TEST(RunDiff, FailsARunThatLostItsGraphs) {
  const Captured run = diff_of_pytorch("graphs-1", "no-graphs", {"--fail-above", "300%"});
  EXPECT_EQ(run.status.code, 3);
  EXPECT_THAT(run.err, AllOf(HasSubstr("the span of the run"), Not(HasSubstr("all kernels"))));
  EXPECT_EQ(diff_of_pytorch("no-graphs", "graphs-1", {"--fail-above", "5%"}).status.code, 0);
}

TEST(RunDiff, FailsARunThatFellBackToOtherKernels) {
  const Captured run =
      diff_of_pytorch("flash-attention", "math-attention", {"--fail-above", "300%", "--json"});
  EXPECT_EQ(run.status.code, 3);
  EXPECT_THAT(run.err, HasSubstr("the time of all kernels changed by +774.2%"));
  // Each run has one stream and no copies, so these are also the times that its GPU was busy.
  const auto total = nlohmann::json::parse(run.out)["tables"]["diff_totals"][0];
  EXPECT_EQ(total["total"], "kernel_time");
  EXPECT_NEAR(total["old_ns"].get<double>(), 5'381'510, 1);
  EXPECT_NEAR(total["new_ns"].get<double>(), 47'044'238, 1);
}

TEST(RunDiff, IgnoresWhatVariesBetweenIdenticalRuns) {
  const auto passes = [](const Loop& before, const Loop& after) {
    const Captured run = gate(before, after);
    return run.status.code == 0 ? testing::AssertionSuccess()
                                : testing::AssertionFailure() << run.err;
  };
  EXPECT_TRUE(passes({}, {.start_up_ns = 3000 * kMs}));
  EXPECT_TRUE(passes({}, {.tiny_ns = 2900}));
  EXPECT_TRUE(passes({}, {.first_ns = 40 * kUs}));
  EXPECT_TRUE(passes({}, {.large_ns = [](int step) { return (step == 90 ? 31 : 1) * kMs; }}));
  EXPECT_TRUE(passes({}, {.host_ns = [](int step) { return step == 90 ? 30 * kMs : 0; }}));
  EXPECT_TRUE(passes({.host_ns = [](int /*step*/) { return 10 * kMs; }},
                     {.host_ns = [](int /*step*/) { return 11 * kMs; }}));
  EXPECT_TRUE(passes({.first_kernel = "ncclDevKernel"},
                     {.first_kernel = "ncclDevKernel", .first_ns = 900 * kMs}));
  EXPECT_THAT(gate(Loop(), Loop{.tiny_ns = 2900}).err, HasSubstr("ignored 1 change of over 5%"));
}

TEST(RunDiff, FailsEachKindOfRealChange) {
  const auto failure = [](const Loop& before, const Loop& after) {
    const Captured run = gate(before, after);
    return run.status.code == 3 ? run.err : "";
  };
  EXPECT_THAT(failure({}, {.large_ns = [](int /*step*/) { return 1060 * kUs; }}),
              HasSubstr("time of large changed by +6.0%"));
  EXPECT_THAT(failure({}, {.tiny_ns = 6 * kUs}), HasSubstr("time of tiny changed by +200.0%"));
  EXPECT_THAT(failure({}, {.first_ns = 2 * kMs}), HasSubstr("time of fill"));
  EXPECT_THAT(failure({}, {.steps = 220}), HasSubstr("time of all kernels changed by +10.0%"));
  EXPECT_THAT(failure({}, {.host_ns = [](int /*step*/) { return 80 * kUs; }}), HasSubstr("span"));
  EXPECT_THAT(failure({}, {.host_ns = [](int step) { return step == 90 ? 500 * kMs : 0; }}),
              HasSubstr("span"));
  // Launches that differ from each other, in the same way in both runs, are not noise.
  EXPECT_THAT(
      failure({.steps = 3, .large_ns = [](int step) { return (1 + 4 * step) * 100 * kUs; }},
              {.steps = 3, .large_ns = [](int step) { return (1 + 4 * step) * 110 * kUs; }}),
      HasSubstr("time of large changed by +10.0%"));
}

TEST(RunDiff, JudgesOnlyTheChosenKernels) {
  const Loop slow_host{.host_ns = [](int /*step*/) { return kMs; }};
  EXPECT_EQ(gate(Loop(), slow_host, {"--kernel", "large"}).status.code, 0);
  EXPECT_EQ(gate(Loop(), Loop{.first_ns = 40 * kUs}, {"--kernel", "fill"}).status.code, 3);
}

TEST(RunDiff, HasNoTotalsForRunsThatHoldUnlikeParts) {
  Program before = Loop().program();
  Program after = Loop{.steps = 400}.program();
  before.window.cut_at_start = after.window.cut_at_start = true;
  const Captured delayed = gate(before, after);
  EXPECT_EQ(delayed.status.code, 0);
  EXPECT_THAT(unwrapped(delayed.out), HasSubstr("the totals are not compared"));

  before.process.selection.from_start = after.process.selection.from_start = false;
  EXPECT_EQ(gate(before, after).status.code, 3);
  before.process.selection.launch_count = 401;
  EXPECT_THAT(gate(before, after).out,
              AllOf(HasSubstr("different filters"), Not(HasSubstr("Total"))));
}

}  // namespace
}  // namespace warpglass::test
