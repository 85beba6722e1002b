#include <random>
#include <set>

#include "base/error.h"
#include "collect/live/live_metrics.h"
#include "collect/live/made_run.h"
#include "collect/live/sample_log.h"
#include "format/measurement_records.h"
#include "format/sensors/records.h"
#include "profile/timeline/timeline.h"
#include "profile/timeline/whole_timeline.h"

namespace warpglass::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::UnorderedElementsAre;

constexpr uint64_t kInterval = 200 * kUs;

// A GPU on which each kernel keeps DRAM and the issue slots steadily busy, and its sampler.
struct SampledProcess : MadeProcess {
  struct Load {
    uint64_t start_ns, end_ns;
    double dram, issue;
  };

  void run(const std::string& name, Load load, uint32_t stream = 7) {
    add_kernel(name, load.start_ns, load.end_ns, stream);
    loads.push_back(load);
  }

  // Those from `lost_from_ns` to `lost_to_ns` never arrive.
  void sample(uint64_t end_ns, uint64_t lost_from_ns = 0, uint64_t lost_to_ns = 0) {
    using namespace format;
    const std::vector names{kLiveDram, kLiveIssue, kLiveActive, kLiveWarps};
    output.write(ChunkType::kLiveSetUp,
                 encode(LiveSetUp{0,
                                  90,
                                  kInterval,
                                  {names.begin(), names.end()},
                                  {{"device__attribute_global_memory_bus_width", 5120},
                                   {"device__attribute_memory_clock_rate", 2'619'000}}}),
                 {});
    collect::SampleLog log(output, 0, kInterval, kRunStart);
    for (uint64_t at = 0; at < end_ns; at += kInterval) {
      if (at < lost_from_ns || at >= lost_to_ns) log.add(sample_at(at), partial_at.contains(at));
    }
    log.finish(kRunStart + end_ns);
  }

  [[nodiscard]] format::LiveSample sample_at(uint64_t at) const {
    std::array<double, 4> sums{};
    for (const auto& [start_ns, end_ns, dram, issue] : loads) {
      const double share =
          (1.0 * std::min(end_ns, at + kInterval) - 1.0 * std::max(start_ns, at)) / kInterval;
      if (share <= 0) continue;
      sums = {sums[0] + share * dram, sums[1] + share * issue,
              std::min(sums[2] + share * 100, 100.0), sums[3] + share * 50};
    }
    format::LiveSample sample{kRunStart + at, kRunStart + at + kInterval};
    if (sums[2] == 0) return sample;
    for (const double sum : sums) sample.shares.push_back(std::lround(sum * 100));
    return sample;
  }

  std::vector<Load> loads;
  std::set<uint64_t> partial_at;  // the starts of the samples that lack some of their counts
};

const std::vector<std::string_view> kVerdict{"kernel", "verdict",       "dram_pct",
                                             "sm_pct", "occupancy_pct", "launches"};
const std::vector<std::string_view> kCoverage{"kernel", "judged", "overlapped", "too_short",
                                              "unsampled"};

// The series' changes, with their times in ms.
std::vector<std::string> points_of(const MadeRun& run) {
  std::vector<std::string> points;
  for (const auto& series : run->profile.timeline->processes[0].series) {
    for (const auto& [time_ns, value] : series.samples) {
      if (time_ns != 0)
        points.push_back(fmt::format("{} {} {}", series.name, time_ns / kMs, value));
    }
  }
  return points;
}

TEST(Live, JudgesKernelsThatHaveSamplesOfTheirOwnHoweverTheyFallInThem) {
  SampledProcess process;
  process.run("alone", {350 * kUs, 470 * kUs, 90, 5});
  for (uint64_t i = 0; i < 50; ++i) {
    process.run("repeated", {(1000 + i * 30) * kUs, (1020 + i * 30) * kUs, 10, 20});
  }
  process.run("first", {3050 * kUs, 4050 * kUs, 5, 80});
  process.run("between", {4050 * kUs, 4150 * kUs, 50, 50});
  process.run("second", {4150 * kUs, 5150 * kUs, 75, 75});
  process.run("tiny", {6000 * kUs, 6004 * kUs, 1, 1});
  process.sample(8 * kMs);
  const MadeRun run({&process});
  EXPECT_THAT(
      run.rows("verdicts", kVerdict),
      UnorderedElementsAre("alone memory-bound 90 5 50 1", "repeated latency-bound 10 20 50 50",
                           "first compute-bound 5 80 50 1", "second balanced 75 75 50 1"));
  EXPECT_THAT(run.rows("live_coverage", kCoverage),
              testing::IsSupersetOf({"between 0 0 1 0", "tiny 0 0 1 0", "repeated 50 0 0 0"}));
  EXPECT_THAT(run.text(), HasSubstr("Counters of 53 launches of 4 kernels"));
  EXPECT_THAT(run.text(), HasSubstr("a verdict on 53 of 55"));
  EXPECT_THAT(run->losses(), testing::IsEmpty());
  EXPECT_EQ(run.rows("launches", {"kernel"}).size(), 55U);
}

TEST(Live, KeepsLaunchesOnDifferentRoofsApart) {
  SampledProcess process;
  process.run("k", {1 * kMs, 2 * kMs, 90, 5});
  process.run("k", {3 * kMs, 5 * kMs, 5, 90});
  process.sample(6 * kMs);
  EXPECT_THAT(MadeRun({&process}).rows("verdicts", {"verdict"}),
              ElementsAre("compute-bound", "memory-bound"));
}

TEST(Live, GivesWorkThatOverlapsNoVerdictUnlessItIsASlowCopy) {
  SampledProcess process;
  process.run("ping", {1 * kMs, 3 * kMs, 30, 10});
  process.run("pong", {1 * kMs, 3 * kMs, 40, 10}, 8);
  process.run("beside_upload", {4 * kMs, 5 * kMs, 80, 10});
  process.add_copy(50'000'000, 4 * kMs, 5 * kMs);
  process.run("beside_copy", {6 * kMs, 7 * kMs, 80, 10});
  process.add_copy(1'000'000'000, 6 * kMs, 7 * kMs);
  process.run("beside_rank", {8 * kMs, 9 * kMs, 80, 10});
  process.sample(12 * kMs);
  MadeProcess other_rank;
  other_rank.add_kernel("other", 8 * kMs, 9 * kMs);
  const MadeRun run({&process, &other_rank});
  EXPECT_THAT(run.rows("verdicts", {"kernel"}), ElementsAre("beside_upload"));
  EXPECT_THAT(run.rows("live_coverage", {"kernel", "overlapped", "overlap_dram_pct"}),
              UnorderedElementsAre("ping 1 70", "pong 1 70", "beside_upload 0 -",
                                   "beside_copy 1 80", "beside_rank 1 80", "other 1 80"));
}

TEST(Live, CountsLostSamplesAndJudgesNothingByThem) {
  SampledProcess process;
  process.run("seen", {1 * kMs, 2 * kMs, 90, 5});
  process.run("missed", {3 * kMs, 5 * kMs, 90, 5});
  process.sample(8 * kMs, 3400 * kUs, 6 * kMs);
  const MadeRun run({&process});
  EXPECT_THAT(run.rows("live_coverage", kCoverage), ElementsAre("missed 0 0 0 1", "seen 1 0 0 0"));
  EXPECT_THAT(run.rows("losses", {"kind", "count"}), ElementsAre("records_dropped 13"));
}

TEST(Live, UsesNoSampleThatLacksSomeOfItsCounts) {
  SampledProcess process;
  process.run("long", {1 * kMs, 3 * kMs, 5, 80});
  process.run("short", {4 * kMs, 4200 * kUs, 5, 80});
  // As those samples arrive, with a tenth of the instructions.
  process.loads.push_back({2 * kMs, 2200 * kUs, 0, -72});
  process.loads.push_back({4 * kMs, 4200 * kUs, 0, -72});
  process.partial_at = {2 * kMs, 4 * kMs};
  process.sample(6 * kMs);
  const MadeRun run({&process});
  EXPECT_THAT(run.rows("verdicts", kVerdict), ElementsAre("long compute-bound 5 80 50 1"));
  EXPECT_THAT(run.rows("live_coverage", kCoverage), ElementsAre("long 1 0 0 0", "short 0 0 1 0"));
  EXPECT_THAT(run->losses(), testing::IsEmpty());
  EXPECT_THAT(points_of(run), testing::IsSupersetOf({"SM throughput 1 80", "SM throughput 3 0"}));
  EXPECT_EQ(points_of(run).size(), 6U);
}

TEST(Live, MakesTracksAndStoresIdleTimeInOneSample) {
  SampledProcess process;
  process.run("k", {1 * kMs, 2 * kMs, 90, 5});
  process.sample(200 * kMs);
  EXPECT_EQ(format::decode_live_samples(process.output.chunks.at(1).second).samples.size(), 7U);
  const MadeRun run({&process});
  EXPECT_THAT(points_of(run),
              ElementsAre("DRAM throughput 1 90", "DRAM throughput 2 0", "SM throughput 1 5",
                          "SM throughput 2 0", "Occupancy 1 50", "Occupancy 2 0"));
}

TEST(Live, JudgesARealRecordingAsOnePassDoes) {
  const analysis::Report live(PROJECT_FOLDER "/tests/collect/live/fixtures/live.wgp");
  const analysis::Report one_pass(PROJECT_FOLDER "/tests/rules/fixtures/one-pass.wgp");
  size_t compared = 0;
  for (const analysis::Diagnosis& ours : live.diagnoses()) {
    for (const analysis::Diagnosis& theirs : one_pass.diagnoses()) {
      if (theirs.configuration->mean.kernel != ours.configuration->mean.kernel) continue;
      SCOPED_TRACE(ours.configuration->mean.kernel);
      ++compared;
      EXPECT_EQ(ours.verdict, theirs.verdict);
      EXPECT_NEAR(ours.dram.value(), theirs.dram.value(), 5);
      EXPECT_NEAR(ours.occupancy.value(), theirs.occupancy.value(), 5);
    }
  }
  EXPECT_EQ(compared, 9U);
}

TEST(Live, HasTheThreeNumbersOnEachGenerationAndEveryPipeOnAnH100) {
  EXPECT_EQ(collect::LiveMetrics("GH100").stored().size(), 11U);
  for (const char* chip : {"GA100", "AD102"}) {
    EXPECT_THAT(collect::LiveMetrics(chip).stored(),
                testing::IsSupersetOf({format::kLiveDram, format::kLiveIssue, format::kLiveWarps}))
        << chip;
  }
}

TEST(SmCounts, AreSummedOverLaunchesAndShownForEachSm) {
  MadeProcess process;
  const format::SmCounts launch{1, "k", {{"smsp__sass_inst_executed", {5, 0, 70}}}};
  for (int i = 0; i < 2; ++i)
    process.output.write(format::ChunkType::kSmCounts, encode(launch), {});
  const MadeRun run({&process});
  EXPECT_THAT(run.rows("sm_metrics", {"sm", "value", "launches"}),
              ElementsAre("0 10 2", "1 0 2", "2 140 2"));
  EXPECT_THAT(run.text(), testing::ContainsRegex("k +inst_executed +0 +50 +140 +2 +1"));
}

TEST(LiveChunks, GiveAReportWhateverTheirDamage) {
  std::mt19937 random(4);
  SampledProcess process;
  process.run("k", {1 * kMs, 2 * kMs, 90, 5});
  process.sample(3 * kMs);
  const format::SensorReadings sensors{
      0, {1, 2}, {{kRunStart, 1, 2, 3, 4, 5, 4}, {2 * kRunStart, 9000}}};
  process.output.write(format::ChunkType::kSensors, encode(sensors), {});
  process.output.write(format::ChunkType::kSmCounts,
                       encode(format::SmCounts{1, "k", {{"m", {1, 2}}}}), {});
  const auto whole = process.output.chunks;
  int damaged = 0;
  for (int round = 0; round < 80; ++round) {
    process.output.chunks = whole;
    Bytes& payload = process.output.chunks[round % whole.size()].second;
    for (int i = 0; i < 3; ++i) payload[random() % payload.size()] = random();
    if (round % 5 == 0) payload.resize(random() % payload.size());
    const MadeRun run({&process});
    damaged += run->profile.processes[0].damaged_chunks != 0 ? 1 : 0;
    EXPECT_THAT(run.text(), HasSubstr("k"));
  }
  EXPECT_GT(damaged, 10);
}

}  // namespace
}  // namespace warpglass::test
