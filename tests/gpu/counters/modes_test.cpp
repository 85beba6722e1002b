// What tests/collect/core checks of every mode on a fake driver, on a real one.
#include <gmock/gmock.h>

#include "gpu/counters/measured_run.h"

namespace warpglass::test {
namespace {

using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

auto tells_of(int launches) { return ContainsRegex(fmt::format("Recorded.* {} launch", launches)); }

class EachMode : public testing::TestWithParam<std::string> {};

INSTANTIATE_TEST_SUITE_P(OnGpu, EachMode,
                         testing::Values("--timeline", "--calls", "--counters", "--samples",
                                         "--probe=instructions", "--limiter", "--phases"),
                         [](const auto& mode) { return std::to_string(mode.index); });

TEST_P(EachMode, SelectsAlike) {
  const MeasuredRun run({GetParam(), "--nvtx=whole", "--profile-from-start=off"}, "ranges");
  EXPECT_THAT(run.messages(), tells_of(2));
  EXPECT_THAT(run.losses(), IsEmpty());
}

TEST_P(EachMode, SavesBeforeASuddenEnd) {
  for (const char* end : {"_exit", "terminated"}) {
    const MeasuredRun run({GetParam()}, end, "mode_cases");
    EXPECT_THAT(run.messages(), tells_of(4)) << end;
    EXPECT_THAT(run.losses(), ElementsAre(HasSubstr("has no end"))) << end;
  }
}

TEST(Modes, FollowAChangedGraph) {
  for (const char* mode : {"--timeline", "--calls", "--samples", "--probe=instructions"})
    EXPECT_THAT(MeasuredRun({mode}, "changed_graph", "mode_cases").messages(), tells_of(9)) << mode;
}

TEST(Modes, ThatRunLaunchesAloneLoseTheKernelsInConditionalNodes) {
  for (const char* mode : {"--counters", "--samples", "--probe=instructions"}) {
    const MeasuredRun run({mode}, "conditional_graph", "mode_cases");
    EXPECT_THAT(run.messages(), tells_of(1)) << mode;
    EXPECT_THAT(run.losses(), ElementsAre(HasSubstr("conditional graph nodes"))) << mode;
  }
}

TEST_P(EachMode, SelectsByTime) {
  const MeasuredRun run({GetParam(), "--delay=4", "--duration=2"}, "pauses", "mode_cases");
  EXPECT_THAT(run.messages(), tells_of(2));
}

TEST_P(EachMode, SurvivesClearenv) {
  EXPECT_THAT(MeasuredRun({GetParam()}, "clearenv", "mode_cases").messages(), tells_of(4));
}

TEST(Modes, StopAndStartAgain) {
  for (const char* mode : {"--timeline", "--counters"}) {
    const MeasuredRun run({mode}, "restarts", "mode_cases");
    EXPECT_THAT(run.messages(), tells_of(3)) << mode;
    EXPECT_THAT(run.losses(), IsEmpty()) << mode;
  }
}

TEST(Modes, ThatCannotMeasureAllAfterARestartSaySoAndLeaveTheResults) {
  for (const char* mode : {"--calls", "--probe=instructions"})
    EXPECT_THAT(MeasuredRun({mode}, "restarts", "mode_cases").losses(), Not(IsEmpty())) << mode;
  for (const char* mode : {"--limiter", "--samples"})
    EXPECT_THAT(MeasuredRun({mode}, "restarts", "mode_cases").messages(), HasSubstr("Recorded"));
}

}  // namespace
}  // namespace warpglass::test
