#include <dlfcn.h>

#include <random>

#include "analysis/sensors/energy.h"
#include "base/files.h"
#include "collect/live/made_run.h"
#include "collect/live/nvidia_smi.h"
#include "collect/sensors/sensor_recorder.h"
#include "profile/timeline/timeline.h"
#include "profile/timeline/whole_timeline.h"

namespace warpglass::test {
namespace {

using format::SensorReading;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

TEST(SensorRecorder, ReadsWhatEachGpuHasAndNamesWhatItCannotRead) {
  ASSERT_NE(dlopen(FAKE_NVML, RTLD_NOW), nullptr);
  KeptOutput output;
  collect::SensorRecorder recorder(output, [](int gpu) { return "GPU-" + std::to_string(gpu); });
  recorder.on_context(nullptr, 0);
  recorder.on_context(nullptr, 1);
  const uint64_t start_ns = collect::now_ns();
  for (int pauses = 0; pauses < 2; ++pauses) {
    recorder.start();
    output.wait_for_chunks(1);
    recorder.stop();
  }
  ASSERT_GE(output.chunks.size(), 3U);
  EXPECT_THAT(format::decode_sensor_readings(output.chunks[0].second).problem,
              HasSubstr("Not Found"));
  const auto read = format::decode_sensor_readings(output.chunks.back().second).readings;
  ASSERT_THAT(read, Not(IsEmpty()));
  EXPECT_GT(read[0].time_ns, start_ns);
  EXPECT_EQ(read[0], (SensorReading{read[0].time_ns, {}, 250'000, {}, 1500, 2600, 4}));
  EXPECT_THAT(output.losses, IsEmpty());
}

// A GPU whose power steps at random, and a sensor that refreshes at a phase of its own.
TEST(Energy, IsWithinItsUncertaintyOfTheTruth) {
  std::mt19937 random(6);
  int given = 0;
  for (int run = 0; run < 100; ++run) {
    std::vector<uint64_t> millijoules{1'000'000};  // at each millisecond
    for (uint64_t watts = 0; millijoules.size() < 6000;) {
      if (millijoules.size() % 300 == 1) watts = 70 + random() % 630;
      millijoules.push_back(millijoules.back() + watts);
    }
    const uint64_t phase = random() % 100;
    std::vector<SensorReading> readings;
    for (uint64_t ms = 200; ms < 5900; ms += 100 + random() % 5) {
      const uint64_t seen = ms - (ms + phase) % 100;
      readings.push_back(
          {ms * kMs, millijoules[seen], 10 * (millijoules[seen] - millijoules[seen - 100])});
    }
    const uint64_t from = 300 + random() % 2500;
    const uint64_t to = from + random() % 2500;
    const auto energy = analysis::EnergyCurve(readings).between(from * kMs, to * kMs);
    ASSERT_EQ(energy.has_value(), to - from >= 500);
    if (!energy) continue;
    ++given;
    EXPECT_NEAR(energy->joules, (millijoules[to] - millijoules[from]) / 1000.0,
                energy->uncertainty);
    EXPECT_LE(energy->uncertainty, 700 * 0.16);
  }
  EXPECT_GT(given, 50);
}

TEST(Energy, HasNoDigitThatIsNotKnown) {
  EXPECT_EQ((analysis::Energy{1234.5, 61}.text()), "1230 ± 70 J");
  EXPECT_EQ((analysis::Energy{98765.4, 140}.text()), "98800 ± 200 J");
  EXPECT_EQ((analysis::Energy{7.26, 0.3}.text()), "7 ± 1 J");
}

// 400 W throughout. The clock is held down from the reading `throttled_from` on.
void add_readings(MadeProcess& process, uint64_t count, uint64_t throttled_from = UINT64_MAX) {
  format::SensorReadings chunk{0, {700'000, 1980}};
  for (uint64_t i = 0; i < count; ++i) {
    const bool held = i >= throttled_from;
    chunk.readings.push_back({kRunStart + i * 100 * kMs, 40'000 * i, 400'000, 50 + i,
                              held ? 1500 : 1980, 2619, held ? 4 : 1});
  }
  process.output.write(format::ChunkType::kSensors, encode(chunk), {});
}

TEST(Sensors, GiveTheEnergyOfTheRunAndOfLongRangesOnceForRanksThatShareAGpu) {
  MadeProcess rank;
  add_readings(rank, 41);
  rank.add_range("solve", 500 * kMs, 2500 * kMs);
  rank.add_range("solve", 3000 * kMs, 3100 * kMs);
  rank.add_range("brief", 3200 * kMs, 3600 * kMs);
  for (const size_t ranks : {1, 3}) {
    const MadeRun run(std::vector<const MadeProcess*>(ranks, &rank));
    EXPECT_THAT(
        run.rows("sensors", {"energy_j", "mean_power_w", "max_temperature_c", "power_limit_w"}),
        ElementsAre("1600 400 90 700"));
    EXPECT_THAT(run.rows("range_energy", {"range", "energy_j", "ranges", "ranges_left_out"}),
                ElementsAre(fmt::format("solve 800 {0} {0}", ranks)));
    EXPECT_THAT(run.text(), HasSubstr("800 ± "));
    EXPECT_EQ(profile::timeline::timeline_of(run->profile).processes[0].series.size(), 4U);
  }
}

TEST(Sensors, GiveNoEnergyForAShortRunAndSayWhyTheyAreMissing) {
  MadeProcess brief;
  add_readings(brief, 4);
  EXPECT_THAT(MadeRun({&brief}).rows("sensors", {"energy_j", "max_power_w"}), ElementsAre("- 400"));
  MadeProcess blind;
  blind.output.write(format::ChunkType::kSensors,
                     encode(format::SensorReadings{.problem = "no NVML"}), {});
  const MadeRun run({&blind});
  EXPECT_THAT(run.text(), HasSubstr("were not recorded: no NVML"));
  EXPECT_THAT(run->losses(), IsEmpty());
}

TEST(Throttling, IsAFindingOnlyWhileTheGpuWorks) {
  const auto findings_with = [](uint64_t work_ms) {
    MadeProcess process;
    add_readings(process, 30, 20);
    process.add_kernel("k", 0, work_ms * kMs);
    return MadeRun({&process}).rows("findings", {"kind", "text"});
  };
  const auto throttling = testing::StartsWith("throttling");
  EXPECT_THAT(findings_with(1500), Not(Contains(throttling)));
  EXPECT_THAT(findings_with(3000),
              Contains(AllOf(throttling, HasSubstr("10 of the 30 readings"), HasSubstr("power cap"),
                             HasSubstr("1500 of 1980 MHz"))));
}

TEST(Throttling, OfSeveralGpusIsOneFindingThatDescribesTheWorst) {
  std::array<MadeProcess, 2> processes;
  processes[1].definitions.gpus[0].uuid = "GPU-1";
  add_readings(processes[0], 30, 20);
  add_readings(processes[1], 30, 10);
  for (MadeProcess& process : processes) process.add_kernel("k", 0, 3000 * kMs);
  EXPECT_THAT(MadeRun({&processes[0], &processes[1]}).rows("findings", {"text"}),
              ElementsAre(AllOf(HasSubstr("2 GPUs were throttled."), HasSubstr("20 of the 30"))));
}

// tests/gpu/programs/heavy_products.py on an H200, and what it printed.
TEST(Throttling, OfARealGpuIsAsNvidiaSmiReadIt) {
  const analysis::Report report(PROJECT_FOLDER "/tests/collect/live/fixtures/throttled.wgp");
  const Bytes printed = read_file(PROJECT_FOLDER "/tests/collect/live/fixtures/throttled.txt");
  const std::vector<SmiReading> theirs = parse_smi_readings({printed.begin(), printed.end()});
  expect_sensors_as_read(report, theirs);
  expect_throttling_as_read(report, theirs);
  // The products run for ten seconds, from 4.54 s on.
  const analysis::Moment stretch = report.findings().at(0).moment.value();
  EXPECT_NEAR(stretch.start_ns, 4540 * kMs, 300 * kMs);
  EXPECT_NEAR(stretch.end_ns, 14'540 * kMs, 300 * kMs);
}

}  // namespace
}  // namespace warpglass::test
