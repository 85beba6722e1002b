#include <fmt/format.h>
#include <gmock/gmock.h>

#include <numeric>

#include "analysis/report.h"
#include "base/names.h"
#include "collect/live/nvidia_smi.h"
#include "format/chunk_file.h"
#include "gpu/counters/measured_run.h"
#include "gpu/programs/measured.h"
#include "profile/counters/sm_counts.h"
#include "profile/live/live_counters.h"
#include "profile/sensors/sensors.h"
#include "profile/timeline/whole_timeline.h"

namespace warpglass::test {
namespace {

using profile::live::LiveCounters;

std::string record_example(const ScratchFolder& folder, const std::string& flag,
                           const std::string& repeats, const std::vector<std::string>& examples) {
  const std::string program =
      std::filesystem::path(warpglass_program()).replace_filename("bottlenecks");
  std::vector<std::string> command{
      warpglass_program(), "record", flag, "-o", folder / "run.wgp", "--", program,
      "--repeat",          repeats};
  command.insert(command.end(), examples.begin(), examples.end());
  const Captured run = run_on_gpu(command);
  EXPECT_EQ(run.status.code, 0) << run.err;
  return folder / "run.wgp";
}

TEST(LiveCounters, GiveEachKindOfVerdict) {
  const ScratchFolder folder;
  const analysis::Report report(
      record_example(folder, "--counters=live", "20", {"copy", "arithmetic", "small-grid"}));
  EXPECT_THAT(report.losses(), testing::IsEmpty());
  std::vector<std::string> verdicts;
  verdicts.reserve(report.diagnoses().size());
  for (const analysis::Diagnosis& diagnosis : report.diagnoses()) {
    verdicts.push_back(fmt::format("{} {}", without_signature(diagnosis.configuration->mean.kernel),
                                   diagnosis.verdict));
  }
  EXPECT_THAT(verdicts, testing::UnorderedElementsAre(
                            "copy_vectors memory-bound", "multiply_add compute-bound",
                            "chains_on_few_sms latency-bound", "chains_on_all_sms compute-bound"));
}

// In hundredths of a percent, of each sample in which all SMs were active throughout.
std::vector<double> issue_while_busy(const profile::Profile& profile) {
  std::vector<double> issue;
  std::vector<std::string> metrics;
  format::ChunkReader reader(profile.processes.at(0).file);
  while (const auto header = reader.next()) {
    if (header->type == format::ChunkType::kLiveSetUp) {
      metrics = format::decode_live_set_up(reader.payload()).metrics;
    }
    if (header->type != format::ChunkType::kLiveSamples) continue;
    for (const format::LiveSample& sample : format::decode_live_samples(reader.payload()).samples) {
      const auto share = [&](std::string_view name) {
        return sample.shares.at(std::ranges::find(metrics, name) - metrics.begin());
      };
      if (!sample.shares.empty() && share(format::kLiveActive) >= 9990) {
        issue.push_back(share(format::kLiveIssue));
      }
    }
  }
  return issue;
}

// With the first interval CUPTI's image is cleared after each decoding, and with the last never.
TEST(LiveCounters, AreSteadyWhileTheKernelIs) {
  for (const uint64_t interval_ns : {200'000, 4'000'000, 20'000'000}) {
    SCOPED_TRACE(interval_ns);
    const MeasuredRun run(
        {"--counters=live", fmt::format("--pm-sampling-interval={}", interval_ns)}, "steady");
    EXPECT_THAT(run.losses(), testing::IsEmpty());
    const std::vector<double> issue = issue_while_busy(run.profile());
    const profile::Profile profile = profile::open_profile(run.profile().path);
    const uint64_t intervals = profile.part<LiveCounters>().kernels.at(0).total_ns / interval_ns;
    EXPECT_GE(issue.size() + 2, intervals - intervals / 100);
    ASSERT_THAT(issue, testing::Not(testing::IsEmpty()));
    const auto [least, most] = std::ranges::minmax(issue);
    EXPECT_GT(least, 0.9 * most);
  }
}

TEST(LiveCounters, GoOnAfterAReset) {
  const MeasuredRun run({"--counters=live"}, "reset");
  EXPECT_THAT(run.losses(), testing::IsEmpty());
  const profile::Profile profile = profile::open_profile(run.profile().path);
  ASSERT_GE(profile.part<LiveCounters>().kernels.size(), 3U);
  for (const auto& kernel : profile.part<LiveCounters>().kernels) EXPECT_EQ(kernel.unsampled, 0U);
}

TEST(LiveCounters, LetKernelsWaitForEachOther) {
  const MeasuredRun run({"--counters=live"}, "handshake", "waiting");
  EXPECT_THAT(run.losses(), testing::IsEmpty());
  const profile::Profile profile = profile::open_profile(run.profile().path);
  ASSERT_EQ(profile.part<LiveCounters>().kernels.size(), 2U);
  for (const auto& kernel : profile.part<LiveCounters>().kernels) {
    EXPECT_EQ(kernel.unsampled, 0U);
    EXPECT_EQ(kernel.judged, 0U);
  }
}

TEST(LiveCounters, AreSharedByProcessesOnOneGpu) {
  const MeasuredRun run({"--counters=live"}, "processes");
  EXPECT_THAT(run.losses(), testing::IsEmpty());
  EXPECT_GT(profile::open_profile(run.profile().path).part<LiveCounters>().interval_ns, 0U);
}

TEST(Sensors, AreReadInEveryTimeline) {
  const ScratchFolder folder;
  const profile::Profile profile =
      profile::open_profile(record_example(folder, "--timeline", "5000", {"arithmetic"}));
  const auto& readings = profile::timeline::timeline_of(profile).sensors.gpus.at(0).readings;
  ASSERT_GT(readings.size(), 10U);
  EXPECT_GT(readings.back().sm_mhz.value_or(0), 100U);
  // The counter of energy and the meter of power are two sensors.
  double millijoules = 0;
  for (size_t i = 1; i < readings.size(); ++i) {
    millijoules += 1e-9 * static_cast<double>(readings[i].power_mw.value() *
                                              (readings[i].time_ns - readings[i - 1].time_ns));
  }
  const uint64_t counted = readings.back().energy_mj.value() - readings[0].energy_mj.value();
  EXPECT_NEAR(static_cast<double>(counted) / millijoules, 1, 0.15);
}

TEST(Sensors, ShowTheThrottlingThatNvidiaSmiSees) {
  if (!find_program("python3")) GTEST_SKIP() << "python3 is not on PATH";
  const ScratchFolder folder;
  const Captured run = run_on_gpu({warpglass_program(), "record", "-o", folder / "run.wgp", "--",
                                   "python3", test_program("heavy_products.py")});
  ASSERT_EQ(run.status.code, 0) << run.err;
  const analysis::Report report(folder / "run.wgp");
  const std::vector<SmiReading> theirs = parse_smi_readings(run.out);
  expect_sensors_as_read(report, theirs);
  if (std::ranges::none_of(theirs, &SmiReading::is_capped)) {
    GTEST_SKIP() << "this GPU stays below its power cap";
  }
  expect_throttling_as_read(report, theirs);
}

TEST(Metrics, AreCountedForEachSm) {
  const MeasuredRun run(
      {"--metrics=smsp__sass_inst_executed_op_global_ld.per_sm", "--kernel=chase"}, "stalls");
  const profile::Profile profile = profile::open_profile(run.profile().path);
  const auto& sums = profile.part<profile::SmCountSums>().sums;
  ASSERT_EQ(sums.size(), 1U);
  const std::vector<uint64_t>& by_sm = sums.begin()->second.by_sm;
  EXPECT_EQ(std::accumulate(by_sm.begin(), by_sm.end(), uint64_t{0}),
            uint64_t{2} * 132 * gpu_test::kSteps);
  for (const uint64_t loads : by_sm) EXPECT_EQ(loads % gpu_test::kSteps, 0U);
}

}  // namespace
}  // namespace warpglass::test
