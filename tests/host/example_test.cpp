// examples/timeline on an H100, as it was recorded; and anew, where there is a GPU.
#include "host/host_run.h"
#include "profile/timeline/timeline.h"
#include "profile/timeline/whole_timeline.h"

namespace warpglass::test {
namespace {

// The counts are those of the loops in examples/timeline/main.cpp. The saved recording lacks the
// launch with which the example warms up.
void expect_example_stacks(const HostProfile& profile, uint64_t warming_launches) {
  EXPECT_EQ(profile.loss("host_launch_stacks_lost"), nullptr);
  EXPECT_EQ(profile.at({"[cut stack]"}).launches, 0);
  EXPECT_EQ(profile.at({"main thread", "main"}).launches, 3849 + warming_launches);
  EXPECT_EQ(profile.at({"cudaLaunchKernel", "add_one_kernel"}).launches, 3002);
  EXPECT_EQ(profile.at({"cudaGraphLaunch", "add_one_kernel"}).launches, 200);
  EXPECT_EQ(profile.at({"launch_tiny_kernels", "tiny launches"}).launches, 3000);
  EXPECT_EQ(profile.at({"other threads"}).launches, 41);

  uint64_t gpu_ns = 0;
  for (const auto& process : profile.report.profile.timeline->processes) {
    for (const auto& track : process.tracks) {
      if (track.kind != profile::timeline::TrackKind::kStream) continue;
      for (const auto& work : track.intervals) gpu_ns += work.duration_ns();
    }
  }
  EXPECT_EQ(profile.host.tree.total.gpu_ns, gpu_ns);
  EXPECT_NEAR(profile.at({"main thread"}).cpu_ns, profile.host.threads.at(0).thread->running_ns,
              profile.host.threads.at(0).thread->running_ns / 10.0);
}

// Three arrays of 64 MiB are held at the peak, and one line allocates them all.
std::string expect_example_memory(const std::string& profile) {
  const Captured csv = run_captured(
      {{built("warpglass"), "export", profile, "--format", "csv", "--table", "memory_lines"}});
  EXPECT_THAT(csv.out,
              testing::MatchesRegex(
                  "process,gpu,allocator,file,line,function,[^\n]*\n"
                  "0,0,cuda,examples/timeline/main.cpp,[0-9]+,.*device_zeros.*,201326592,3\r\n"));
  return csv.out;
}

TEST(HostExample, HasItsPeakMemoryAtTheLineThatAllocatesIt) {
  EXPECT_THAT(expect_example_memory(PROJECT_FOLDER "/tests/host/allocations.wgp"),
              testing::HasSubstr("main.cpp,45,"));
}

TEST(HostExample, HasEachLaunchUnderItsCallerAndNamesTheSleepThatIdlesTheGpu) {
  const HostProfile profile(HOST_RECORDING);
  expect_example_stacks(profile, 0);
  const auto& timeline = *profile.report.profile.timeline;
  const auto& process = timeline.processes.at(0);
  std::string activity;
  for (const auto& track : process.tracks) {
    for (const auto& range : track.intervals) {
      if (timeline.names[range.name] != "read input") continue;
      activity = timeline.host_activity(process, track.thread, range.start_ns, range.end_ns);
    }
  }
  // The range is the collector's and the call the recorder's, so their clocks agree.
  EXPECT_THAT(activity, testing::MatchesRegex("blocked in nanosleep.*leave_gpu_idle.*100%.*"));
  EXPECT_THAT(profile.text(), testing::HasSubstr("GPU: refine_kernel"));
}

TEST(HostExample, RecordsOnThisGpu) {
  constexpr int kNoGpuStatus = 77;
  const HostRun run({"--", built("timeline")});
  if (run.output.status.code == kNoGpuStatus) GTEST_SKIP() << "there is no GPU";
  ASSERT_EQ(run.output.out, "graph: 8, managed: 4\n") << run.output.err;
  const HostProfile profile(run.path);
  expect_example_stacks(profile, 1);
  expect_example_memory(run.path);
  // The example does not use NVML; the collector's thread for the sensors does.
  for (const analysis::HostFunctionRow& row : profile.host.functions) {
    EXPECT_THAT(row.function->name, testing::Not(testing::StartsWith("nvml")));
  }
  EXPECT_GT(profile.at({"warpglass", "[Warpglass]", "ioctl"}).calls, 0);
}

}  // namespace
}  // namespace warpglass::test
