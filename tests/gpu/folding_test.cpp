// --calls=light counts the calls of a folded function exactly, and gives its time to its callers.
#include <gmock/gmock.h>

#include "gpu/expectations.h"

namespace warpglass::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

CallCounts expected_functions(const Recording& recording) {
  CallCounts calls;
  for (const ExpectedLaunch& launch : expected_launches(recording)) {
    for (const auto& [path, count] : launch.calls_by_path) {
      calls[launch.kernel + '/' + path.substr(path.rfind('/') + 1)] += count;
    }
  }
  return calls;
}

std::set<std::string> folded_paths(const Recording& recording) {
  std::set<std::string> paths;
  for (const Report::Node& node : recording.report().tree) {
    if (node.folded) paths.insert(node.path);
    EXPECT_TRUE(!node.folded || node.inclusive_ns == 0) << node.path;
  }
  return paths;
}

using FoldingByName = testing::TestWithParam<std::string>;

TEST_P(FoldingByName, KeepsTheCountsOfEveryKindOfCall) {
  for (const char* build : {"calls_whole", "calls_separate"}) {
    const Recording recording({test_program(build), "direct", "two_sites", "recursive",
                               "function_pointers", "virtual_calls", "jump_table", "early_exits"},
                              {{"--calls=light", "--fold", GetParam()}});
    expect_complete(recording.report());
    EXPECT_THAT(recording.report().losses, IsEmpty());
    EXPECT_EQ(recording.report().functions, expected_functions(recording));
    EXPECT_THAT(folded_paths(recording), testing::Contains(testing::StartsWith("direct/mix")));
  }
}

INSTANTIATE_TEST_SUITE_P(, FoldingByName, testing::Values(".", "^mix$", "^mix_"));

// Its functions share counters, and its lanes change all the time.
TEST(FoldedTransport, MakesTheSameCallsFromFewerRecordsEvenInSmallBuffers) {
  const std::vector<std::string> program{program_folder() / "transport", "100000"};
  const Recording full(program);
  for (const char* kib : {"32", "4096"}) {
    const Recording light(program, {{"--calls=light", "--fold", ".", "--buffer-size", kib}});
    expect_complete(light.report());
    EXPECT_EQ(light.report().functions, full.report().functions);
    EXPECT_LT(light.report().launches.at(0).records, full.report().launches.at(0).records);
  }
}

TEST(LightTracing, FoldsAFunctionOnlyIfItsCallsAreShortAndMany) {
  const auto record = [](const char* steps, const char* launches, std::vector<std::string> flags) {
    return Recording({program_folder() / "call_cost", steps, launches},
                     {.flags = std::move(flags), .prints_times = true});
  };
  const Recording light = record("short", "40", {"--calls=light"});
  const Recording kept = record("short", "40", {"--calls=light", "--keep", "work"});
  expect_complete(light.report());
  EXPECT_THAT(folded_paths(light), ElementsAre(testing::EndsWith("work")));
  EXPECT_THAT(folded_paths(kept), IsEmpty());
  EXPECT_EQ(light.report().functions, kept.report().functions);
  EXPECT_THAT(folded_paths(record("long", "3", {"--calls=light"})), IsEmpty());
}

}  // namespace
}  // namespace warpglass::test
