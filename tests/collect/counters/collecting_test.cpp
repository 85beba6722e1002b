// The parts of counters and samples that need no GPU: formats, selection, sums and the verbs.
#include <dlfcn.h>
#include <gmock/gmock.h>

#include <random>

#include "analysis/recording_summary.h"
#include "base/error.h"
#include "base/files.h"
#include "base/process.h"
#include "collect/core/launch_selector.h"
#include "collect/counters/earlier_passes.h"
#include "collect/counters/meter.h"
#include "collect/counters/replayed_output.h"
#include "collect/counters/sample_sums.h"
#include "collect/counters/slowdown_watch.h"
#include "cuda/cupti_library.h"
#include "profile/profile.h"
#include "support/scratch_folder.h"

namespace warpglass::collect {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Words = std::vector<std::string>;

class Collecting : public ::testing::Test {
 protected:
  Collecting() { std::filesystem::create_directory(profile); }

  Captured record(Words flags, const std::string& script = "echo ran") {
    flags.insert(flags.begin(), {WARPGLASS_PROGRAM, "record", "-o", profile});
    flags.insert(flags.end(), {"--", "sh", "-c", script});
    return run_captured({flags, environment});
  }

  test::ScratchFolder folder;
  std::string profile = folder / "run.wgp";
  std::map<std::string, std::string> environment;
};

TEST_F(Collecting, ChunksComeBackAndDamagedOnesAreRefused) {
  const format::Samples samples{"k", 7, 2, 1, {{"f", 16, {{"wait", 3}}, 0, std::nullopt}}};
  EXPECT_EQ(format::decode_samples(encode(samples)), samples);
  const format::Counters counters{1, 2, {"a", "b"}, {{3, "k", {4, 5, 6}, {7, 8, 9}, {0.5, 1e300}}}};
  EXPECT_EQ(encode(format::decode_counters(encode(counters))), encode(counters));
  EXPECT_THROW(format::decode_counters(encode(format::Counters{.names = {"b", "a"}})), Error);

  std::mt19937 random(1);
  for (int round = 0; round < 4000; ++round) {
    Bytes bytes = round % 2 == 0 ? encode(counters) : encode(samples);
    bytes[random() % bytes.size()] = static_cast<uint8_t>(random());
    if (round % 3 == 0) bytes.resize(random() % bytes.size());
    try {
      if (round % 2 != 0) {
        EXPECT_LE(format::decode_samples(bytes).instructions.size(), bytes.size());
        continue;
      }
      const format::Counters decoded = format::decode_counters(bytes);
      for (const auto& launch : decoded.launches)
        EXPECT_EQ(launch.values.size(), decoded.names.size());
    } catch (const Error& error) {
      EXPECT_STRNE(error.what(), "");
    }
  }
}

TEST_F(Collecting, SkipAndCountApplyOnlyWhileProfilingIsOn) {
  Recording recording(profile, {});
  LaunchSelector selector(
      {.selection = {.launch_skip = 1, .launch_count = 2, .exclude = "^nccl", .from_start = false}},
      recording);
  EXPECT_TRUE(selector.matches("_Z4stepv"));
  EXPECT_FALSE(selector.matches("_Z10ncclKernelv"));
  selector.note_launch_call();
  EXPECT_FALSE(selector.take());
  selector.switch_on(true);
  selector.note_launch_call();
  EXPECT_EQ(selector.peek(1), 0);
  EXPECT_EQ(selector.peek(9), 2);
  EXPECT_THAT((std::array{selector.take(), selector.take(), selector.take(), selector.take()}),
              ElementsAre(false, true, true, false));
}

TEST(SlowdownWatch, SpeaksOnceAndOnlyWhereMeasuringTakesNearlyAllTheTime) {
  using std::chrono::microseconds;
  const auto messages_of = [](microseconds kernel, microseconds held_up) {
    SlowdownWatch watch;
    std::vector<std::string> messages;
    SlowdownWatch::Clock::time_point now;
    for (int launch = 0; launch < 10'000; ++launch) {
      watch.add_kernel_time(kernel);
      const std::string message = watch.add_launch(now, now + held_up);
      if (!message.empty()) messages.push_back(fmt::format("{}: {}", launch + 1, message));
      now += held_up + microseconds(3);
    }
    return messages;
  };
  EXPECT_THAT(messages_of(microseconds(2), microseconds(1000)),
              ElementsAre(AllOf(HasSubstr("2000: measuring makes the program about 201 times"),
                                HasSubstr("--launch-count"))));
  EXPECT_THAT(messages_of(microseconds(500), microseconds(1500)), ElementsAre());
}

TEST_F(Collecting, SamplesGoToTheirKernelOrCountAsDropped) {
  {
    Recording recording(profile, {}, format::Task::kSamples);
    LoadedCode code;
    code.add(1, nullptr, view_of(std::string_view(".text.a\0.text.b\0", 16)),
             LoadedCode::Keep::kCubin);
    SampledCubins cubins(code, recording);
    cubins.note_checksum(1, 77);
    SampleSums sums(recording, cubins);
    const SampledPlace callee{77, {"callee", 16, {{"wait", 5}}}};
    sums.add({{.symbol = "a", .number = 1}}, {callee}, 0, true);
    sums.add({{.symbol = "a", .number = 2}}, {callee}, 0, true);
    // A graph of two kernels, either of which may have called it.
    sums.add({{.symbol = "a", .number = 3}, {.symbol = "b", .number = 4}},
             {callee, {77, {"b", 0, {{"barrier", 2}}}}}, 0, true);
    sums.write();
  }
  const auto sampled = profile::open_profile(profile).measurements.sampled;
  ASSERT_EQ(sampled.size(), 2);
  EXPECT_EQ(sampled[0].launches, 3);
  EXPECT_EQ(sampled[0].dropped_samples, 5);
  EXPECT_EQ(sampled[0].instructions.at(0).stalls.at("wait"), 10);
  EXPECT_EQ(sampled[1].instructions.at(0).stalls.at("barrier"), 2);
  EXPECT_EQ(sampled[1].cubin->size(), 16);
}

TEST_F(Collecting, MissedLaunchesAreSummedOverProcesses) {
  for (int process = 0; process < 2; ++process) {
    Recording recording(profile, {}, format::Task::kCounters);
    MissedLaunches missed(recording, format::Loss::Kind::kLaunchesNotMeasured);
    missed.add({{.symbol = "k", .number = 1}, {.symbol = "k"}, {.symbol = "k", .number = 3}},
               "why");
    missed.write();
    recording.finish();
  }
  EXPECT_THAT(analysis::summarize_recording(profile),
              AllOf(Contains("There are no counters for 4 launches of k: why."),
                    Contains("The profile is incomplete.")));
}

TEST_F(Collecting, AnImageGoesOnOnlyWithTheSameLaunches) {
  format::Settings settings{.replay_folder = profile};
  const std::vector<KernelRun> runs{{"k", {4, 1, 1}}};
  EarlierPasses first(settings, 1);
  EXPECT_EQ(first.next_batch(), Bytes());
  first.keep(Bytes{1, 2, 3}, runs);
  settings.replay_pass = 1;
  EarlierPasses second(settings, 1);
  EXPECT_EQ(second.next_batch(), (Bytes{1, 2, 3}));
  EXPECT_TRUE(second.agree_with(runs));
  EXPECT_FALSE(second.agree_with({{"k", {5, 1, 1}}}));
  second.next_batch();
  EXPECT_FALSE(second.agree_with(runs));
}

TEST_F(Collecting, ReplayedKernelsPrintOnce) {
  EXPECT_EQ(printed_once("", 3), "");
  EXPECT_EQ(printed_once("a,a,b,a,a,b,", 2), "a,a,b,");
  EXPECT_EQ(printed_once("a\nb\na\nhost\nb\na\na\n", 2), "a\nb\na\nhost\n");
}

TEST_F(Collecting, BadOptionsAreRefusedBeforeTheProgramRuns) {
  const std::vector<std::pair<Words, const char*>> cases{
      {{"--metrics", "dram__bytes_raed.sum"}, "Did you mean dram__bytes_read.sum"},
      {{"--metrics", "dram__bytes_read.total"}, "Did you mean dram__bytes_read"},
      {{"--metrics", " , "}, "name a metric"},
      {{"--counters=all"}, "no set of counters named 'all'"},
      {{"--counters", "--sample-blocks", "2"}, "for --calls and --phases only"},
      {{"--samples", "--replay", "application"}, "--replay is for --counters"},
      {{"--samples", "--exclude", "a("}, "--exclude 'a(' is not a regular expression"}};
  for (const auto& [flags, message] : cases) {
    const Captured run = record(flags);
    EXPECT_EQ(run.status.code, 1);
    EXPECT_EQ(run.out, "");
    EXPECT_THAT(run.err, HasSubstr(message));
  }
  environment["OMPI_COMM_WORLD_RANK"] = "1";
  environment["OMPI_COMM_WORLD_SIZE"] = "4";
  EXPECT_THAT(record({"--counters", "--samples"}).err, HasSubstr("before mpirun"));
}

// The scripts stand in for CUDA programs by writing where the collector would.
TEST_F(Collecting, TheProgramRunsOnceForEachTaskAndPass) {
  environment["LOG"] = folder / "log";
  const std::string script =
      R"(eval "$WARPGLASS_SETTINGS"; echo out; printf '%s.%s ' $task $replay_pass >> "$LOG"
      : > "$WARPGLASS_PROFILE/$$.wgc"; )";
  const Captured run = record(
      {"--counters=full", "--samples", "--calls", "--replay=application"},
      script + R"sh([ "$task$replay_pass" != 10 ] || : > "$WARPGLASS_PROFILE/.again"; exit 3)sh");
  EXPECT_EQ(run.out, "out\n");
  EXPECT_EQ(run.status.code, 3);
  const Bytes log = read_file(folder / "log");
  EXPECT_EQ(std::string(log.begin(), log.end()), "1.0 1.1 2.0 3.0 0.0 ");
  EXPECT_EQ(format::list_chunk_files(profile).size(), 4);

  const Captured differing = record({"--counters", "--samples", "--calls"}, script + "exit $task");
  EXPECT_EQ(differing.status.code, 2);
  EXPECT_THAT(differing.err, HasSubstr("so it is the last"));
  EXPECT_THAT(record({"--counters", "--samples"}, script + "exit 255").err,
              HasSubstr("not run again for samples, since it ended with status 255"));
  const Captured piped = run_captured(
      {{"sh", "-c",
        R"(echo input | { sleep 0.2; "$0" record --counters --samples -o "$1" -- sh -c "$2"; })",
        WARPGLASS_PROGRAM, profile, script + "cat"},
       environment});
  EXPECT_THAT(piped.err, HasSubstr("used up its piped input"));
}

TEST_F(Collecting, AnInterruptionEndsTheRunsThoughTheProgramHandlesIt) {
  const Captured run = record({"--counters", "--samples"},
                              R"(: > "$WARPGLASS_PROFILE/$$.wgc"; trap 'exit 0' INT
                                 kill -INT $PPID; while :; do sleep 0.05; done)");
  EXPECT_EQ(run.status.code, 0);
  EXPECT_THAT(run.err, HasSubstr("not run again for samples, since it was interrupted"));
}

TEST_F(Collecting, MetricsAreListedAndSearchedWithoutAGpu) {
  const auto metrics = [](Words words) {
    words.insert(words.begin(), {WARPGLASS_PROGRAM, "metrics"});
    return run_captured({words});
  };
  EXPECT_THAT(metrics({"--chip", "ga100", "BYTES", "read", "dram"}).out,
              AllOf(HasSubstr("dram__bytes_read "), Not(HasSubstr("dram__bytes_write"))));
  EXPECT_THAT(metrics({"--chip=GH100", "sm__throughput"}).out,
              HasSubstr("Passes for sm__throughput: 8"));
  EXPECT_THAT(metrics({"--chip=H100"}).err, HasSubstr("An H100 is GH100"));
}

TEST_F(Collecting, ALibraryThatIsLoadedLaterGetsTheCuptiThatItShips) {
  ASSERT_THAT(cuda::Cupti::for_measuring().path(), HasSubstr("libcupti.so"));
  void* const user = dlopen(CUPTI_USER, RTLD_NOW);
  ASSERT_NE(user, nullptr) << dlerror();
  EXPECT_EQ(reinterpret_cast<unsigned (*)()>(dlsym(user, "version_of_its_cupti"))(), 990200);
  dlclose(user);
}

TEST_F(Collecting, AnotherVersionOfCuptiIsRefused) {
  const Captured run = run_captured({{WARPGLASS_PROGRAM, "doctor"}, {{"LD_PRELOAD", OTHER_CUPTI}}});
  EXPECT_THAT(run.out, AllOf(HasSubstr("is 99.2"), HasSubstr("samples cannot be recorded")));
}

}  // namespace
}  // namespace warpglass::collect
