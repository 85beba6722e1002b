// What tests/collect/core checks of every mode on a fake driver, on a real one.
#include <gmock/gmock.h>

#include "gpu/counters/measured_run.h"

namespace warpglass::test {
namespace {

using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

auto tells_of(int launches) { return ContainsRegex(fmt::format("Recorded.* {} launch", launches)); }

class EachMode : public testing::TestWithParam<std::string> {};

INSTANTIATE_TEST_SUITE_P(OnGpu, EachMode,
                         testing::Values("--timeline", "--calls", "--counters", "--samples",
                                         "--probe=instructions", "--limiter"),
                         [](const auto& mode) { return std::to_string(mode.index); });

TEST_P(EachMode, SelectsAlike) {
  const MeasuredRun run({GetParam(), "--nvtx=whole", "--profile-from-start=off"}, "ranges");
  EXPECT_THAT(run.messages(), tells_of(2));
  EXPECT_THAT(run.losses(), IsEmpty());
}

TEST_P(EachMode, SavesBeforeASuddenEnd) {
  for (const char* end : {"_exit", "terminated"}) {
    const MeasuredRun run({GetParam()}, end);
    EXPECT_THAT(run.messages(), tells_of(4)) << end;
    EXPECT_THAT(run.losses(), ElementsAre(HasSubstr("has no end"))) << end;
  }
}

TEST(Modes, FollowAChangedGraph) {
  for (const char* mode : {"--timeline", "--calls", "--samples", "--probe=instructions"})
    EXPECT_THAT(MeasuredRun({mode}, "changed_graph").messages(), tells_of(9)) << mode;
}

TEST(Modes, SurviveClearenv) {
  EXPECT_THAT(MeasuredRun({"--calls"}, "clearenv").messages(), tells_of(4));
}

TEST(Modes, StopAndStartAgain) {
  for (const char* mode : {"--timeline", "--counters"}) {
    const MeasuredRun run({mode}, "restarts");
    EXPECT_THAT(run.messages(), tells_of(3)) << mode;
    EXPECT_THAT(run.losses(), IsEmpty()) << mode;
  }
}

}  // namespace
}  // namespace warpglass::test
