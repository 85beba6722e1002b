// Work must have its own name and range, and what has no record must be a loss.
#include <gmock/gmock.h>

#include "gpu/environment.h"
#include "gpu/timeline/recorded_run.h"

namespace warpglass::test {
namespace {

using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;

TEST(Timeline, NamesTheKernelsOfReloadedModules) {
  for (const auto& [scenario, launches] : {std::pair("directly", 40), {"in_graphs", 80}}) {
    const RecordedRun run({test_program("reloading"), scenario});
    const RecordedProcess& process = run.only();
    process.expect_whole();
    EXPECT_EQ(process.kernels.size(), launches);
    for (const auto& kernel : process.kernels) {
      EXPECT_EQ(process.names.at(kernel.name), "reloaded_" + std::to_string(kernel.grid[0]))
          << scenario;
    }
  }
}

auto unseen_launches_of(const char* kernel) {
  return ElementsAre(
      testing::AllOf(Field(&format::Loss::kind, format::Loss::Kind::kDeviceLaunchesUnseen),
                     Field(&format::Loss::subject, HasSubstr(kernel))));
}

TEST(Timeline, SaysThatWhatKernelsLaunchIsMissing) {
  EXPECT_THAT(RecordedRun({test_program("nested_launches")}).only().losses,
              unseen_launches_of("launch_count"));
  EXPECT_THAT(RecordedRun({test_program("nested_launches"), "graph"}).only().losses,
              unseen_launches_of("launch_graph"));
}

TEST(Timeline, TimesWholeGraphsAndThoseThatKernelsLaunch) {
  const RecordedRun large(timeline_case("large_graph"), {"--graphs", "whole"});
  large.only().expect_whole();
  EXPECT_EQ(large.only().kernels.size(), 1000);
  EXPECT_EQ(large.only().launches_of("CUDA graph"), 1000);
  const RecordedRun nested({test_program("nested_launches"), "graph"}, {"--graphs", "whole"});
  EXPECT_THAT(nested.only().losses, testing::IsEmpty());
  EXPECT_EQ(nested.only().launches_of("launched by a kernel"), 1);
}

TEST(Timeline, KnowsTheMemoryThatIsHeldWhenRecordingStarts) {
  const RecordedRun run(timeline_case("parts"), {"--profile-from-start", "off"});
  int64_t held = 0;
  for (const auto& each : run.only().allocations) {
    held += static_cast<int64_t>(each.bytes) * (each.is_release ? -1 : 1);
  }
  EXPECT_EQ(held, 1 << 20);
}

TEST(Timeline, ARangeSelectsItsBackwardPass) {
  if (!find_program("python3")) GTEST_SKIP() << "python3 is not on PATH";
  const RecordedRun run({"python3", test_program("pytorch_training.py"), "backward"},
                        {"--nvtx", "backward"});
  EXPECT_EQ(run.only().launches_of("spin_kernel"), 3);
}

}  // namespace
}  // namespace warpglass::test
