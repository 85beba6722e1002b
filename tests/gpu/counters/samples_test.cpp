#include <gmock/gmock.h>

#include <future>

#include "gpu/counters/measured_run.h"
#include "gpu/environment.h"
#include "gpu/programs/measured.h"

namespace warpglass::test {
namespace {

using ::testing::IsEmpty;

// Of all reasons, for an empty one.
uint64_t samples_of(const profile::SampledKernel& kernel, const std::string& reason = "") {
  uint64_t total = 0;
  for (const auto& instruction : kernel.instructions) {
    for (const auto& [name, count] : instruction.stalls) {
      if (reason.empty() || name == reason) total += count;
    }
  }
  return total;
}

void expect_chase_waits_for_memory(const MeasuredRun& run) {
  EXPECT_THAT(run.losses(), IsEmpty());
  const profile::SampledKernel& chase = run.sampled("chase");
  EXPECT_EQ(chase.launches, 2);
  EXPECT_NE(chase.cubin, nullptr);
  EXPECT_GT(samples_of(chase), 1000);
  EXPECT_GT(samples_of(chase, "long_scoreboard"), samples_of(chase) * 8 / 10);
}

TEST(Samples, NameTheStallsOfEachKernel) {
  const MeasuredRun run({"--samples"}, "stalls");
  expect_chase_waits_for_memory(run);
  EXPECT_GT(run.sampled("chase").clocks.find("sm__cycles_elapsed.avg.per_second").value_or(0), 1e8);
  EXPECT_GT(samples_of(run.sampled("cosines")), 1000);
  EXPECT_EQ(samples_of(run.sampled("cosines"), "long_scoreboard"), 0);
}

TEST(Samples, ComeWithCountersAndCountsOfInstructions) {
  const MeasuredRun run({"--counters=full", "--samples", "--kernel=chase"}, "stalls");
  expect_chase_waits_for_memory(run);
  uint64_t executed = 0;
  uint64_t most = 0;
  for (const auto& instruction : run.sampled("chase").instructions) {
    executed += instruction.executed.value_or(0);
    most = std::max(most, instruction.thread_executed.value_or(0));
  }
  EXPECT_EQ(most, uint64_t{2} * 132 * 32 * gpu_test::kSteps);
  ASSERT_EQ(run.grids().size(), 2);
  EXPECT_EQ(executed,
            2 * run.measured().launches[0].metrics.find("smsp__inst_executed.sum").value_or(0));
}

TEST(Samples, CoverGraphs) {
  const MeasuredRun run({"--samples", "--sampling-interval=3"}, "graph");
  EXPECT_THAT(run.losses(), IsEmpty());
  EXPECT_EQ(run.sampled("add_one").launches, 8 + 3 * 2 + 1);
  EXPECT_EQ(run.sampled("cosines").launches, 3);
  EXPECT_GT(samples_of(run.sampled("cosines")), 100);
}

TEST(Samples, GoOnAfterAReset) {
  expect_chase_waits_for_memory(MeasuredRun({"--samples"}, "reset"));
}

TEST(Samples, LeaveExcludedKernelsConcurrent) {
  const MeasuredRun run({"--samples", "--exclude", "ping|pong"}, "handshake", "waiting");
  EXPECT_THAT(run.measured().sampled, IsEmpty());
}

TEST(Samples, AndAnotherRecordingsCountersTakeTurns) {
  skip_without_driver();
  auto counting = std::async(std::launch::async, [] {
    size_t launches = 0;
    for (int round = 0; round < 3; ++round)
      launches += MeasuredRun({"--counters=full"}, "reset").grids().size();
    return launches;
  });
  do {
    expect_chase_waits_for_memory(MeasuredRun({"--samples"}, "reset"));
  } while (counting.wait_for(std::chrono::seconds(0)) != std::future_status::ready);
  EXPECT_EQ(counting.get(), 36);
}

// The GPU has one sampler, so the others' launches may be losses, but must not be silent.
TEST(Samples, OfRivalsAreTakenOrReportedLost) {
  for (const auto& [rivals, launches] : {std::pair{"contexts", 12U},
                                         {"processes", 4U},
                                         {"early_parent", 3U},
                                         {"late_parent", 3U},
                                         {"relay", 3U}}) {
    SCOPED_TRACE(rivals);
    const MeasuredRun run({"--samples", "--sampling-interval=5"}, rivals);
    EXPECT_GT(samples_of(run.sampled("cosines")), 0);
    const uint64_t lost = launches - run.sampled("cosines").launches;
    EXPECT_EQ(lost == 0, run.losses().empty());
    EXPECT_THAT(
        run.losses(),
        testing::Each(testing::ContainsRegex(fmt::format(" {} launch.*only sampler", lost))));
  }
}

}  // namespace
}  // namespace warpglass::test
