// A timer that steps by 1 us, as GPUs before Hopper are reported to have.
#include <gmock/gmock.h>

#include <random>

#include "analysis/calls/profile_builder.h"
#include "format/chunk_file.h"

namespace warpglass::test {
namespace {

// The profile as a timer with that step would have recorded it.
analysis::Report report_with_step(const std::filesystem::path& profile, uint64_t step_ns) {
  const auto rounded = [&](uint64_t ns) { return ns / step_ns * step_ns; };
  std::vector<Chunk> chunks;
  format::ChunkReader reader(format::list_chunk_files(profile).at(0));
  while (const auto header = reader.next()) {
    chunks.push_back({header->type, reader.payload(), rounded(header->times.first_ns)});
    if (header->type != format::ChunkType::kEvents) continue;
    format::EventBlock block;
    format::decode_events(chunks.back().payload, block);
    for (format::Event& event : block.events) event.time_ns = rounded(event.time_ns);
    chunks.back().payload = encode(block);
  }
  const ScratchFolder& folder = lasting_folder();
  write_chunks(folder / "1.wgc", chunks);
  return analysis::Report(folder.path());
}

double over(uint64_t value, uint64_t truth) { return analysis::ratio(value, truth).value_or(0); }

// Rounding leaves a random error in a function's mean time, of up to half a step over the square
// root of its calls for each of its intervals. The tolerances allow a few times that.
void expect_the_fine_timers_times(const char* name, uint64_t least_calls, double tolerance_ns) {
  const auto profile = std::filesystem::path(EXAMPLE_RECORDING).replace_filename(name);
  const analysis::Report fine(profile);
  const auto mentions_timer = testing::Contains(testing::HasSubstr("timer often stood still"));
  EXPECT_THAT(fine.method(), testing::Not(mentions_timer));
  for (const uint64_t step_ns : {1000, 1024}) {
    const analysis::Report coarse = report_with_step(profile, step_ns);
    EXPECT_THAT(coarse.method(), mentions_timer);
    int compared = 0;
    for (const analysis::FunctionRow& truth : fine.kernels().at(0).functions) {
      SCOPED_TRACE(testing::Message() << truth.function->name << ", step " << step_ns);
      const analysis::FunctionRow row = function_named(coarse, truth.function->name);
      EXPECT_EQ(row.calls, truth.calls);
      if (truth.warp_calls < least_calls) continue;
      ++compared;
      EXPECT_NEAR(over(row.exclusive_warp_ns, row.warp_calls),
                  over(truth.exclusive_warp_ns, truth.warp_calls), tolerance_ns);
    }
    EXPECT_GE(compared, 7);
    const profile::LaneTime& lanes = coarse.kernels().at(0).totals->lane_time;
    const profile::LaneTime& true_lanes = fine.kernels().at(0).totals->lane_time;
    EXPECT_NEAR(over(lanes.warp_ns, true_lanes.warp_ns), 1, 0.01);
    EXPECT_NEAR(over(lanes.active_ns, true_lanes.active_ns), 1, 0.05);
  }
}

TEST(CoarseTimer, GivesARealTraceItsTimes) {
  expect_the_fine_timers_times("transport.wgp", 20'000, 25);
}

TEST(CoarseTimer, GivesARealTraceOfBatchedRecordsItsTimes) {
  expect_the_fine_timers_times("transport-inlined.wgp", 700, 60);
}

// The long stretches around it must not pay for its probes, and no warp calls it twice.
TEST(CoarseTimer, GivesItsTimeToAShortFunctionThatEachWarpCallsOnce) {
  constexpr uint32_t kWarps = 4000;
  for (const uint32_t cost_ns : {300, 1300}) {
    std::mt19937 random(1);
    ProfileBuilder builder;
    builder.context.probe_cost_ns = {cost_ns};
    builder.launch("k", kWarps);
    for (uint32_t block = 0; block < kWarps; ++block) {
      const uint64_t begin_ns = random() % 100'000;
      const auto at = [&](uint64_t ns, uint64_t probes) {
        return (begin_ns + ns + probes * cost_ns) / 1000 * 1000;
      };
      builder.warp({{at(0, 0), start("k")},
                    {at(5000, 1), call("k", "f")},
                    {at(5100, 2), ret("f")},
                    {at(9100, 3), exit_in("k")}},
                   block);
    }
    const analysis::Report report = report_of(builder);
    EXPECT_NEAR(over(function_named(report, "f").exclusive_warp_ns, kWarps), 100, 20) << cost_ns;
    EXPECT_NEAR(over(function_named(report, "k").exclusive_warp_ns, kWarps), 9000, 30) << cost_ns;
  }
}

}  // namespace
}  // namespace warpglass::test
