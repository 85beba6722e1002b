// Which launches are traced, and that each record finds its own.
#include <gmock/gmock.h>

#include <set>

#include "gpu/expectations.h"

namespace warpglass::test {
namespace {

Recording record_launches(const std::string& name, std::vector<std::string> flags = {}) {
  return Recording({test_program("launches"), name}, {.flags = std::move(flags)});
}

void expect_selection(const std::string& name, std::vector<std::string> flags,
                      const std::vector<size_t>& selected) {
  const Recording recording = record_launches(name, std::move(flags));
  const std::vector<ExpectedLaunch> all = expected_launches(recording);
  std::vector<ExpectedLaunch> launches;
  launches.reserve(selected.size());
  for (const size_t index : selected) launches.push_back(all.at(index));
  expect_exact_trace(recording, launches);
}

TEST(Doctor, AgreesThatTracingWorks) {
  expect_exact_trace(record_launches("alternating"));
  const Captured doctor = run_captured({{"timeout", "40", warpglass_program(), "doctor"}});
  EXPECT_EQ(doctor.status.code, 0) << doctor.out << doctor.err;
}

TEST(Launches, MayHaveThreeDimensionsAndPartialWarps) {
  expect_exact_trace(record_launches("odd_shapes"));
}

TEST(Launches, MayOverlapOnStreams) { expect_exact_trace(record_launches("streams")); }

TEST(Launches, MayWaitForEachOther) {
  expect_exact_trace(Recording({test_program("waiting"), "handshake"}));
}

TEST(Launches, MayComeFromAGraphReplayed1000Times) { expect_exact_trace(record_launches("graph")); }

TEST(Launches, MayComeFromGraphsThatRunAtOnce) {
  expect_exact_trace(record_launches("parallel_graphs"));
}

TEST(Launches, MayStillBeQueuedWhenTheProgramEnds) {
  const Recording recording = record_launches("no_wait");
  expect_complete(recording.report());
  EXPECT_EQ(recording.report().launches.size(), 5U);
}

TEST(Launches, MayComeFromThreadsWithTheirOwnContexts) {
  const Recording recording = record_launches("contexts");
  expect_exact_trace(recording);
  // Each thread has its own size of launch.
  std::set<std::string> contexts;
  std::set<std::pair<std::string, uint64_t>> sizes_in_contexts;
  for (const Report::Launch& launch : recording.report().launches) {
    contexts.insert(launch.context);
    sizes_in_contexts.emplace(launch.context, launch.threads);
  }
  EXPECT_EQ(contexts.size(), 4U);
  EXPECT_EQ(sizes_in_contexts.size(), 4U);
}

TEST(Launches, MayFollowADeviceReset) { expect_exact_trace(record_launches("reset")); }

// "alternating" launches `direct` and `repeated` in turn, four times each.
TEST(Selection, ByKernel) {
  expect_selection("alternating", {"--kernel", "^rep.*d$"}, {1, 3, 5, 7});
}

TEST(Selection, BySkip) { expect_selection("alternating", {"--launch-skip", "5"}, {5, 6, 7}); }

TEST(Selection, ByCount) { expect_selection("alternating", {"--launch-count", "3"}, {0, 1, 2}); }

TEST(Selection, SkipsAndCountsOnlyMatchingLaunches) {
  expect_selection("alternating", {"--kernel", "irec", "--launch-skip", "1", "--launch-count", "2"},
                   {2, 4});
}

// The graph's first node is expected 1,000 times, and then its second.
TEST(Selection, CountsTheNodesOfAGraph) {
  expect_selection("graph", {"--launch-skip", "11", "--launch-count", "3"}, {1005, 6, 1006});
}

TEST(Selection, OfNothingNamesTheKernelsThatRan) {
  const Recording recording = record_launches("alternating", {"--kernel", "no_such_kernel"});
  expect_exact_trace(recording, {});
  const std::string said = recording.messages() + recording.report().findings;
  EXPECT_THAT(said, testing::HasSubstr("direct"));
  EXPECT_THAT(said, testing::HasSubstr("repeated"));
}

void expect_sampling(const std::string& name, const std::string& stride) {
  const Recording recording = record_launches(name, {"--sample-blocks", stride});
  expect_complete(recording.report());
  expect_calls(recording.report(), expected_launches(recording));
}

TEST(Selection, OfEveryThirdBlock) { expect_sampling("every_third_block", "3"); }

TEST(Selection, OfEveryFourthBlock) { expect_sampling("every_fourth_block", "4"); }

// Each of these calls blocks the driver until the kernel, which waits for the collector, has ended.
using FullBuffer = testing::TestWithParam<std::string>;

TEST_P(FullBuffer, LosesNothingDuring) {
  const Recording recording(
      {test_program("launches"), "flood_and_" + GetParam()},
      {.flags = {"--buffer-size", "32"}, .environment = {{"CUDA_MODULE_LOADING", "LAZY"}}});
  expect_exact_trace(recording);
  EXPECT_THAT(recording.report().losses,
              testing::Contains(testing::Pair("buffer_wait", testing::Gt(0U))));
}

TEST(FullBufferOfPlainProbes, LosesNothing) {
  expect_exact_trace(Recording({test_program("launches"), "flood_and_free"},
                               {{"--buffer-size", "32"}, {{"WARPGLASS_QUICK_PROBES", "0"}}}));
}

// A warp's diverged paths share one batch, also while one of them waits for room.
TEST(FullBufferOfDivergedWarps, GivesTheCallsOfAnAmpleOne) {
  const std::vector<std::string> program{program_folder() / "transport", "100000"};
  const auto calls_of = [](const Recording& recording) {
    expect_complete(recording.report());
    CallCounts calls;
    for (const Report::Node& node : recording.report().tree_with_inlined) {
      calls[node.path] += node.calls;
    }
    return calls;
  };
  const Recording cramped(program, {{"--buffer-size", "32"}});
  EXPECT_EQ(calls_of(cramped), calls_of(Recording(program)));
  EXPECT_THAT(cramped.report().losses,
              testing::Contains(testing::Pair("buffer_wait", testing::Gt(0U))));
}

INSTANTIATE_TEST_SUITE_P(, FullBuffer,
                         testing::Values("synchronize", "copy", "free", "first_launch"),
                         [](const auto& info) { return info.param; });

}  // namespace
}  // namespace warpglass::test
