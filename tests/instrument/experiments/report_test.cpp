// From the times of the versions to verdicts; where there is a GPU, from a recording of program/.
#include <gmock/gmock.h>

#include <random>

#include "analysis/limiter/limiter_report.h"
#include "base/error.h"
#include "base/files.h"
#include "format/chunk_file.h"
#include "support/scratch_folder.h"
#include "support/tools.h"

namespace warpglass::test {
namespace {

using analysis::Limit;
using format::LimiterRun;
using testing::HasSubstr;

Limit limit_at(uint64_t memory_ns, uint64_t math_ns, uint64_t common_ns = 5) {
  return analysis::limit_of({.full_ns = 100,
                             .memory_only_ns = memory_ns,
                             .math_only_ns = math_ns,
                             .common_ns = common_ns});
}

TEST(LimiterVerdict, FollowsTheTimes) {
  EXPECT_EQ(limit_at(95, 40), Limit::kMemory);
  EXPECT_EQ(limit_at(40, 102), Limit::kMath);
  EXPECT_EQ(limit_at(90, 80), Limit::kBalanced);
  EXPECT_EQ(limit_at(79, 30), Limit::kLatency);
  EXPECT_EQ(limit_at(98, 95, 90), Limit::kNeither);
}

TEST(LimiterRecord, IsReadBackOrRefusedWhateverItsDamage) {
  const LimiterRun run{"_Z1kPf", 7, {1800, 2, 1}, {128, 1, 1}, "", 16, 16, 54,
                       4,        2, 90,           80,          20, 10};
  EXPECT_EQ(format::decode_limiter_run(encode(run)), run);
  std::mt19937 random(7);
  int refused = 0;
  for (int round = 0; round < 2000; ++round) {
    Bytes bytes = encode(run);
    bytes[random() % bytes.size()] = random();
    if (round % 2 == 0) bytes.resize(random() % bytes.size());
    try {
      const LimiterRun read = format::decode_limiter_run(bytes);
      EXPECT_EQ(format::decode_limiter_run(encode(read)), read);
    } catch (const Error&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 900);
}

// By the kernel's name and its number of blocks; a name alone stands for its largest launch.
std::map<std::string, std::string> outcomes(const std::string& profile) {
  const analysis::Report report(profile);
  std::map<std::string, std::string> found;
  for (const analysis::LimiterRow& row : report.part<analysis::LimiterReport>().rows) {
    found.emplace(row.kernel, row.text);
    const std::string key = fmt::format("{} {}", row.kernel, row.run->grid[0]);
    EXPECT_TRUE(found.emplace(key, row.text).second) << key << " was timed twice";
  }
  return found;
}

void expect_timed_or_declined(const std::map<std::string, std::string>& found) {
  for (const char* timed :
       {"increment", "increment 1", "increment 2", "increment 3", "increment 4", "increment 5",
        "increment 6", "compute", "take_turns", "biased", "exchange_in_block", "count_launch",
        "through_constant", "clamp_data", "divide_index"}) {
    EXPECT_THAT(found.at(timed), HasSubstr(">>> is "));
  }
  for (const char* declined : {"gather", "loop_on_data", "wait_on_clock", "print"}) {
    EXPECT_THAT(found.at(declined), HasSubstr("was declined: "));
  }
}

std::string warpglass_program() { return program_folder() / "warpglass"; }

void expect_known_limits(const std::map<std::string, std::string>& found) {
  EXPECT_THAT(found.at("increment"), HasSubstr("is memory-bound"));
  EXPECT_THAT(found.at("compute"), HasSubstr("is math-bound"));
  EXPECT_THAT(found.at("take_turns"), HasSubstr("is latency-bound"));
  EXPECT_THAT(found.at("exchange_in_block"), HasSubstr("is bound by neither half"));
}

TEST(LimiterProfile, IsInTheTextAndTheExports) {
  const ScratchFolder folder;
  {
    format::ChunkWriter file(folder / "node-1.wgc");
    file.write(format::ChunkType::kProcess,
               encode(format::Process{"", "node", 1, {"./app"}, {}, format::Task::kLimiter}));
    file.write(
        format::ChunkType::kLimiter,
        encode(LimiterRun{
            "compute", 1, {64, 1, 1}, {256, 1, 1}, "", 16, 8, 54, 30, 2, 1000, 200, 950, 100}));
    file.write(format::ChunkType::kLimiter,
               encode(LimiterRun{"gather", 2, {8, 1, 1}, {256, 1, 1}, "loaded data decides"}));
    file.write(format::ChunkType::kEnd, {});
  }
  const std::string text = run_captured({{warpglass_program(), "report", folder.path()}}).out;
  EXPECT_THAT(text,
              testing::ContainsRegex("Limiter experiment.*memory only.* math-bound .*compute"));
  EXPECT_THAT(text, HasSubstr("gather<<<8, 256>>> was declined: loaded data decides"));
  const Captured csv = run_captured(
      {{warpglass_program(), "export", folder.path(), "--format", "csv", "--table", "limiter"}});
  EXPECT_THAT(csv.out, HasSubstr("verdict,full_ns,memory_only_ns,math_only_ns,common_ns"));
  EXPECT_THAT(csv.out, HasSubstr(",compute,64x1x1,256x1x1,math-bound,1000,200,950,100,0.75,"));
  EXPECT_THAT(csv.out, HasSubstr(",gather,8x1x1,256x1x1,declined,,,,,"));
}

TEST(LimiterOnGpu, LeavesTheProgramsResultsAndOutputAsTheyWere) {
  constexpr int kNoGpuStatus = 77;
  const std::string program = program_folder() / "limiter_cases";
  const Captured alone = run_captured({{program}});
  if (alone.status.code == kNoGpuStatus) GTEST_SKIP() << "there is no usable NVIDIA GPU here";
  REQUIRE_TOOL("nvdisasm");
  ASSERT_EQ(alone.out, "printed once\nAll results are right.\n");
  const ScratchFolder folder;
  const Captured recorded = run_captured({{"timeout", "120", warpglass_program(), "record",
                                           "--limiter", "-o", folder / "run.wgp", "--", program}});
  ASSERT_EQ(recorded.out, alone.out) << recorded.err;
  EXPECT_THAT(recorded.err, HasSubstr("the limiter experiment for 15 launches (and 4 declined)"));
  const auto found = outcomes(folder / "run.wgp");
  expect_timed_or_declined(found);
  expect_known_limits(found);
}

}  // namespace
}  // namespace warpglass::test
