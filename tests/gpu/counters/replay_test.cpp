// Replay must leave what one run leaves, and undo nobody's writes. The programs print both.
#include <gmock/gmock.h>

#include "gpu/counters/measured_run.h"

namespace warpglass::test {
namespace {

using ::testing::AllOf;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::Gt;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

MeasuredRun replayed(const std::string& scenario) {
  return {{"--counters=full"}, scenario, "replayed"};
}

std::vector<unsigned> passes_of(const MeasuredRun& run) {
  std::vector<unsigned> passes;
  for (const auto& launch : run.measured().launches) {
    EXPECT_TRUE(launch.metrics.find("sm__warps_active.avg.pct_of_peak_sustained_active"));
    passes.push_back(launch.passes);
  }
  return passes;
}

auto in_one_pass_since(const std::string& cause) {
  return ElementsAre(AllOf(HasSubstr("those of one pass"), HasSubstr(cause)));
}

TEST(Replay, GetsAllCountersBesideOtherWriters) {
  for (const char* scenario : {"beside_pinned", "beside_managed", "beside_copies"}) {
    SCOPED_TRACE(scenario);
    const MeasuredRun run = replayed(scenario);
    EXPECT_THAT(run.losses(), IsEmpty());
    EXPECT_THAT(passes_of(run), ElementsAre(Gt(1)));
  }
}

TEST(Replay, GivesWayToOnePassWhereOthersMayWrite) {
  for (const auto& [scenario, cause] : {std::pair("in_pinned", "pinned memory"),
                                        {"in_managed", "other threads"},
                                        {"graph", "in a graph"}}) {
    SCOPED_TRACE(scenario);
    const MeasuredRun run = replayed(scenario);
    EXPECT_THAT(run.losses(), in_one_pass_since(cause));
    EXPECT_THAT(passes_of(run), ElementsAre(1));
  }
}

TEST(Replay, IsGivenUpOnlyForTheKernelThatReachesExportedMemory) {
  const MeasuredRun run = replayed("exported");
  EXPECT_THAT(run.losses(), in_one_pass_since("shared with another process"));
  EXPECT_THAT(passes_of(run), ElementsAre(1, Gt(1)));
}

TEST(Replay, FollowsPointersVariablesAndMappings) {
  const MeasuredRun run = replayed("linked");
  EXPECT_THAT(run.losses(), IsEmpty());
  EXPECT_THAT(passes_of(run), ElementsAre(Gt(1), Gt(1)));
  EXPECT_THAT(passes_of(replayed("mapped")), ElementsAre(Gt(1)));
}

TEST(Replay, NoticesWritesToWhichNoPointerLeads) {
  const MeasuredRun run = replayed("shifted");
  EXPECT_THAT(run.losses(), AllOf(testing::SizeIs(2), Each(HasSubstr("none of its pointers"))));
  EXPECT_THAT(passes_of(run), ElementsAre(1));
}

TEST(Replay, IsNotRiskedWithAShiftedPointerBesidePinnedMemory) {
  const MeasuredRun run = replayed("shifted_pinned");
  EXPECT_THAT(run.losses(), in_one_pass_since("shifted pointer"));
  EXPECT_THAT(passes_of(run), ElementsAre(1, 1));
}

TEST(Replay, NoticesWritesToPinnedMemoryThroughADisguisedPointer) {
  const MeasuredRun run = replayed("packed_pinned");
  EXPECT_THAT(run.losses(), AllOf(testing::SizeIs(2), Each(HasSubstr("pinned or shared memory"))));
  EXPECT_THAT(passes_of(run), ElementsAre(1));
}

TEST(Replay, LeavesTheHeapAlone) {
  const MeasuredRun run = replayed("heap");
  EXPECT_THAT(run.losses(), in_one_pass_since("malloc"));
  EXPECT_THAT(passes_of(run), ElementsAre(1, 1));
}

TEST(Replay, CopiesNoMoreThanAKernelReachesOfAFullGpu) {
  const MeasuredRun run = replayed("full_gpu");
  EXPECT_THAT(run.losses(), in_one_pass_since("room to copy"));
  EXPECT_THAT(passes_of(run), ElementsAre(Gt(1), 1));
  const std::string label = "peak KiB: ";
  EXPECT_LT(std::stol(run.messages().substr(run.messages().find(label) + label.size())), 2 << 20);
}

}  // namespace
}  // namespace warpglass::test
