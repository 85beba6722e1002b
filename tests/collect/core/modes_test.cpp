// What all modes must do alike, with the real collector on a fake driver that launches.

#include <sstream>

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <csignal>

#include "base/process.h"
#include "format/chunk_file.h"
#include "format/folder/profile_files.h"
#include "format/limiter/limiter_records.h"
#include "format/measurement_records.h"
#include "format/probes/probe_records.h"
#include "format/timeline/codec.h"
#include "support/scratch_folder.h"
#include "support/tools.h"

namespace warpglass::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using Blocks = std::vector<uint32_t>;

// Samples and probes are summed over launches, so these count as launches of 0 blocks.
void add_launches(format::ChunkType type, ByteView chunk, Blocks& blocks) {
  using enum format::ChunkType;
  const auto add_each = [&](const auto& launches) {
    for (const auto& launch : launches) blocks.push_back(launch.grid[0]);
  };
  if (type == kLaunches) add_each(format::decode_launches(chunk));
  if (type == kCounters) add_each(format::decode_counters(chunk).launches);
  if (format::timeline::Batch batch; type == kTimelineBatch) {
    decode_batch(chunk, batch);
    add_each(batch.kernels);
  }
  if (type == kLimiter) add_each(std::array{format::decode_limiter_run(chunk)});
  if (type == kSamples) blocks.resize(blocks.size() + format::decode_samples(chunk).launches);
  if (type == kProbeResults)
    blocks.resize(blocks.size() + format::decode_probe_results(chunk).probed_launches);
}

class Launching : public testing::Test {
 protected:
  ~Launching() override {
    for (const char* hardware : {"gpu", "sampler"}) {
      for (const std::string& bus : {bus_, bus_ + "b"})
        unlink(fmt::format("/tmp/warpglass-{}-{}-{}.lock", getuid(), hardware, bus).c_str());
    }
  }

  // A hang ends with the status of SIGKILL.
  Captured record(std::vector<std::string> flags, const char* scenario) {
    std::filesystem::remove_all(profile_);
    flags.insert(flags.begin(), {WARPGLASS_PROGRAM, "record", "-o", profile_});
    flags.insert(flags.end(),
                 {"--", "timeout", "-sKILL", "30", "env",
                  std::string("LD_LIBRARY_PATH=") + FAKE_CUDA, LAUNCH_CASES, scenario});
    return run_captured({flags, {{"FAKE_BUS", bus_}}});
  }

  Blocks launches() {
    Blocks blocks;
    for (const auto& file : format::list_chunk_files(profile_)) {
      format::ChunkReader reader(file);
      while (const auto chunk = reader.next()) add_launches(chunk->type, reader.payload(), blocks);
    }
    std::ranges::sort(blocks);
    return blocks;
  }

  size_t phases() {
    size_t count = 0;
    for (const auto& file : format::list_chunk_files(profile_)) {
      format::ChunkReader reader(file);
      while (const auto chunk = reader.next()) {
        if (chunk->type == format::ChunkType::kModule)
          count += format::decode_module(reader.payload()).sites.phases.size();
      }
    }
    return count;
  }

  std::string table(const char* name) {
    return run_captured({{WARPGLASS_PROGRAM, "export", profile_, "--format=csv", "--table", name}})
        .out;
  }

 private:
  ScratchFolder folder_;
  std::string profile_ = folder_ / "run.wgp";
  std::string bus_ = "fake" + std::to_string(getpid());
};

TEST_F(Launching, WithPhasesTracesAsCallsDoAndKeepsEachKernelsPhases) {
  REQUIRE_TOOL("nvdisasm");
  for (const std::string mode : {"--calls", "--phases"}) {
    const Captured run = record({mode, "--kernel=step", "--launch-count=2"}, "ranges");
    EXPECT_THAT(launches(), ElementsAre(1, 2)) << run.err;
    EXPECT_EQ(phases() != 0, mode == "--phases");
  }
}

class EachMode : public Launching, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    if (GetParam() == "limiter" || GetParam().starts_with("probe")) REQUIRE_TOOL("nvdisasm");
  }

  void expect_launches(std::vector<std::string> flags, const char* scenario, Blocks blocks,
                       int status = 0) {
    SCOPED_TRACE(testing::PrintToString(flags) + scenario);
    flags.push_back("--" + GetParam());
    const Captured run = record(flags, scenario);
    EXPECT_EQ(run.status.code, status) << run.err;
    if (GetParam() == "samples" || GetParam().starts_with("probe")) std::ranges::fill(blocks, 0);
    EXPECT_EQ(launches(), blocks) << run.err;
  }
};

INSTANTIATE_TEST_SUITE_P(OnFakeDriver, EachMode,
                         testing::Values("timeline", "calls", "counters", "samples",
                                         "probe=instructions", "limiter"),
                         [](const auto& mode) {
                           return mode.param.substr(0, mode.param.find('='));
                         });

TEST_P(EachMode, SelectsByNameAndCount) {
  expect_launches({"--kernel=step"}, "ranges", {1, 2, 3, 4, 5, 6, 7, 8, 9});
  expect_launches({"--exclude=other", "--launch-skip=2", "--launch-count=3"}, "ranges", {3, 4, 5});
}

TEST_P(EachMode, SelectsByRangeAndProfilerAndCountsInsideThem) {
  expect_launches({"--kernel=step", "--nvtx=solve"}, "ranges", {2, 3, 4, 5});
  expect_launches({"--kernel=step", "--profile-from-start=off"}, "ranges", {4, 5, 6, 7, 8});
  expect_launches({"--kernel=step", "--nvtx=solve", "--profile-from-start=off", "--launch-skip=1"},
                  "ranges", {5});
}

TEST_P(EachMode, RecordsTwoGpusOfOneProcess) {
  expect_launches({"--kernel=step"}, "two_gpus", {1, 2, 3, 4, 5, 6});
  // A fake traced kernel never exits.
  if (GetParam() != "calls") {
    EXPECT_THAT(table("losses"), Not(HasSubstr("step")));
  }
  if (GetParam() != "timeline" && GetParam() != "calls" && GetParam() != "counters") return;
  std::istringstream rows(table("launches"));
  std::vector<std::string> places;
  for (std::string row; getline(rows, row);) {
    if (const size_t gpu = row.find("Fake GPU"); gpu != row.npos)
      places.push_back(row.substr(row.find("x1x1") - 1, 1) + " on " + row.substr(gpu + 9, 1));
  }
  EXPECT_THAT(places, testing::UnorderedElementsAre("1 on 0", "2 on 1", "3 on 0", "4 on 1",
                                                    "5 on 0", "6 on 1"));
}

TEST_P(EachMode, CountsLaunchesOverBothGpus) {
  expect_launches({"--kernel=step", "--launch-skip=1", "--launch-count=3"}, "two_gpus", {2, 3, 4});
}

TEST_P(EachMode, SelectsByTime) {
  expect_launches({"--kernel=step", "--delay=2.5", "--duration=2"}, "pauses", {2, 3});
}

TEST_P(EachMode, SelectsAGraphWhereItIsLaunchedAndNotWhereItIsCaptured) {
  expect_launches({"--nvtx=solve"}, "graphs_and_range", {1, 2});
}

TEST_P(EachMode, FollowsAGraphsUpdatesAndDisabledNodes) {
  // The limiter takes each size once.
  expect_launches({"--kernel=step"}, "changed_graph",
                  GetParam() == "limiter" ? Blocks{4, 5} : Blocks{4, 4, 5, 5});
}

TEST_P(EachMode, SavesItsRecordsBeforeASuddenEndAndKeepsTheStatus) {
  for (const auto& [end, status] :
       {std::pair("_exit", 3), {"abort", 128 + SIGABRT}, {"terminate", 128 + SIGTERM}}) {
    expect_launches({"--kernel=step"}, end, {1, 2, 3}, status);
    EXPECT_THAT(table("losses"), HasSubstr("process_unfinished"));
  }
  // The limiter replays a launch, and so needs its call to return.
  expect_launches({"--kernel=step"}, "terminate_in_launch",
                  GetParam() == "limiter" ? Blocks{1, 2} : Blocks{1, 2, 3}, 128 + SIGTERM);
}

TEST_P(EachMode, SurvivesClearenv) {
  expect_launches({"--kernel=step", "--nvtx=solve"}, "clearenv", {2, 3, 4, 5});
}

TEST_P(EachMode, StopsAndStartsAgain) {
  // Code gets its probes as it is loaded, and a capture learns it from an earlier launch.
  const bool needs_code =
      GetParam() == "calls" || GetParam() == "limiter" || GetParam().starts_with("probe");
  expect_launches({"--kernel=step"}, "restarts", needs_code ? Blocks{1} : Blocks{1, 3, 5});
  EXPECT_THAT(table("losses"), Not(HasSubstr("process_unfinished")));
}

TEST_F(Launching, ATimelineStartsInAProgramThatHasBeenUsingCuda) {
  const Captured run = record({"--kernel=step"}, "starts_late");
  EXPECT_EQ(run.status.code, 0) << run.err;
  EXPECT_THAT(launches(), ElementsAre(3, 5));
  EXPECT_THAT(table("nvtx_ranges"), AllOf(HasSubstr("range 3"), Not(HasSubstr("range 1"))));
}

TEST_F(Launching, KernelsInConditionalNodesAreALoss) {
  REQUIRE_TOOL("nvdisasm");
  for (const char* mode : {"--counters", "--samples", "--probe=instructions"}) {
    record({mode}, "conditional_graph");
    EXPECT_THAT(table("losses"), HasSubstr("1 launch of conditional graph nodes")) << mode;
  }
}

TEST_F(Launching, AKernelThatWaitsOnlyInALaterLaunchHangsNothing) {
  for (const char* scenario : {"kernel_waits", "graph_waits"}) {
    const Captured run = record({"--counters", "--kernel=await"}, scenario);
    EXPECT_EQ(run.status.code, 0) << run.err;
    EXPECT_THAT(launches(), ElementsAre(7, 7)) << scenario;
    EXPECT_THAT(table("losses"), HasSubstr("1 launch of await_flag: it polls memory")) << scenario;
  }
}

}  // namespace
}  // namespace warpglass::test
