// Real recordings of host_cases, against what that program measures itself. The bounds are wide
// only where a busy machine can stretch a time, and grow by what a hypervisor took.
#include <cerrno>
#include <csignal>

#include "host/host_run.h"
#include "profile/host/activity.h"

namespace warpglass::test {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

std::vector<std::string> without_perf(int error) {
  return {built("host_cases"), "without_perf", std::to_string(error)};
}

std::string activity_of(const HostProfile& profile, const HostRun& run, const std::string& part) {
  return describe_activity(profile.host.host.contexts, *profile.thread(run.said("pid")).thread,
                           run.said(part + "_start"), run.said(part + "_end"));
}

void expect_known_calls(const HostProfile& profile, const HostRun& run) {
  const analysis::HostTimes nap =
      profile.at({"host_cases", "main thread", "main", "known_times", "nap", "usleep"});
  EXPECT_EQ(nap.calls, 1);
  EXPECT_GE(nap.blocked_ns, 80 * kMs);
  EXPECT_LE(nap.blocked_ns, run.said("nap_end") - run.said("nap_start"));
  const analysis::HostTimes lock = profile.at({"contend", "pthread_mutex_lock"});
  EXPECT_EQ(lock.calls, 1);
  EXPECT_LE(lock.blocked_ns, run.said("lock"));
  EXPECT_GE(lock.blocked_ns, 150 * kMs);
  EXPECT_EQ(profile.at({"contend", "pthread_cond_timedwait"}).calls, 1);
  EXPECT_GE(profile.at({"holder", "holder", "poll"}).blocked_ns, 150 * kMs);
  EXPECT_EQ(profile.at({"main", "known_times", "usleep"}).calls, 2) << "one is the child's";
  EXPECT_EQ(profile.host.host.processes.size(), 2);
  EXPECT_THAT(activity_of(profile, run, "nap"),
              HasSubstr("in usleep, called from nap (host_cases"));

  const profile::host::Thread& main = *profile.thread(run.said("pid")).thread;
  EXPECT_NEAR(main.running_ns, run.said("cpu"), run.said("cpu") / 4 + run.stolen_ns);
  EXPECT_GE(main.blocked_ns + main.waiting_ns, 200 * kMs);
}

TEST(HostRecording, GivesKnownTimesOfFunctionsAndCalls) {
  const HostRun run({"--", built("host_cases"), "known_times"});
  EXPECT_THAT(run.output.err, HasSubstr("only the host was recorded"));
  const HostProfile profile(run.path);
  expect_known_calls(profile, run);
  REQUIRE_SAMPLES(profile);
  const double lost_ns = profile.at({"[not sampled]"}).cpu_ns + run.stolen_ns;
  for (const auto& [name, ms] :
       {std::pair("long_work", 150), {"short_work", 50}, {"child_work", 60}}) {
    EXPECT_NEAR(profile.at({"main", "known_times", name}).cpu_ns, ms * kMs, ms * kMs / 4 + lost_ns);
  }
  EXPECT_GT(profile.at({"long_work", "spin"}).samples, 0) << "an inlined function";
  EXPECT_THAT(activity_of(profile, run, "work"),
              testing::AnyOf(StartsWith("running in spin for "), StartsWith("waiting for a core")));
  EXPECT_THAT(profile.text(), HasSubstr("long_work  host_cases.cpp:"));
}

TEST(HostRecording, DoesWhatItCanWithoutPerfEvents) {
  const HostRun run({"--", built("host_cases"), "known_times"}, without_perf(EPERM));
  EXPECT_THAT(run.output.err, HasSubstr("--cap-add PERFMON"));
  const HostProfile profile(run.path);
  ASSERT_FALSE(profile.has_samples());
  EXPECT_THAT(profile.loss("host_samples_unavailable")->text, HasSubstr("--cap-add PERFMON"));
  expect_known_calls(profile, run);
  EXPECT_EQ(profile.host.tree.total.samples, 0);
  EXPECT_NEAR(profile.at({"main thread", "[not sampled]"}).cpu_ns, 260 * kMs,
              70 * kMs + run.stolen_ns);
  EXPECT_THAT(HostRun({"--", "true"}, without_perf(ENOSYS)).output.err, HasSubstr("gVisor"));
}

TEST(HostRecording, TellsWaitingForACoreFromBlocking) {
  for (const std::vector<std::string>& before : {{}, without_perf(EPERM)}) {
    const HostRun run({"--", built("host_cases"), "share_one_core"}, before);
    const HostProfile profile(run.path);
    if (!profile.has_samples() && !std::filesystem::exists("/proc/self/schedstat")) continue;
    const analysis::HostThreadRow& main = profile.thread(run.said("pid"));
    EXPECT_GT(main.thread->waiting_ns + run.stolen_ns, 40 * kMs);
    if (!profile.has_samples()) continue;
    EXPECT_GT(main.preemptions, 0);
    const auto& states = main.thread->states;
    EXPECT_EQ(states.back().core, run.said("core"));
    for (size_t i = 1; i < states.size(); ++i) EXPECT_EQ(states[i].start_ns, states[i - 1].end_ns);
  }
}

TEST(HostRecording, FollowsStacksThroughSignalsCallbacksAndRealignedFrames) {
  const HostRun run({"--", built("host_cases"), "odd_frames"});
  const HostProfile profile(run.path);
  const analysis::HostTimes inner = profile.at({"in_handler", "innermost"});
  const analysis::HostTimes outer = profile.at({"main", "odd_frames", "growing", "realigned"});
  EXPECT_EQ(inner.calls, 1);
  EXPECT_EQ(outer.calls, 1);
  EXPECT_EQ(profile.at({"in_callback"}).calls, 1);
  REQUIRE_SAMPLES(profile);
  EXPECT_GT(inner.samples, 10);
  EXPECT_GT(outer.samples, 10) << "past pages of the stack that were never touched";
}

// No call instruction proves the caller, but the first round's blocking call shows what lies beyond
// the samples of the second.
TEST(HostRecording, CompletesSamplesThatEndInALargeFrame) {
  const HostRun run({"--", built("host_cases"), "large_frames", "2"});
  const HostProfile profile(run.path);
  REQUIRE_SAMPLES(profile);
  EXPECT_GT(profile.at({"main", "large_frames", "large_frame", "innermost"}).samples, 10);
  EXPECT_THAT(profile.report.method(), testing::Contains(HasSubstr("reached past the 64 KiB")));
}

TEST(HostRecording, MarksAndCountsStacksThatAreTooDeep) {
  const HostRun whole({"--", built("host_cases"), "recurse", "900"});
  EXPECT_EQ(HostProfile(whole.path).at({"main", "recurse"}).calls, 1);
  // Over twice the limit, or a sample on the way down could rightly complete the stack.
  const HostRun deep({"--", built("host_cases"), "recurse", "2100"});
  const HostProfile profile(deep.path);
  EXPECT_EQ(profile.at({"[cut stack]", "recurse"}).calls, 1);
  EXPECT_THAT(profile.report.method(), testing::Contains(HasSubstr("[cut stack] stands")));
  for (const analysis::HostFunctionRow& row : profile.host.functions) {
    EXPECT_LE(row.total.calls, profile.host.tree.total.calls) << "recursion counts once";
  }
}

TEST(HostRecording, ChangesNothingThatTheProgramSees) {
  for (const char* name : {"observe_self", "harass"}) {
    const Captured alone = run_captured({{built("host_cases"), name}});
    ASSERT_NE(alone.out, "");
    const HostRun run({"--", built("host_cases"), name});
    EXPECT_EQ(run.output.out, alone.out);
    EXPECT_EQ(run.output.status.code, 0);
    EXPECT_GE(HostProfile(run.path).at({"usleep"}).calls, 20);
  }
}

TEST(HostRecording, CountsWhatItLoses) {
  const HostRun run({"--", built("host_cases"), "overflow"});
  const HostProfile profile(run.path);
  const profile::host::Recording& recording = profile.host.host.recordings.begin()->second;
  const analysis::HostTimes& total = profile.host.tree.total;
  EXPECT_GT(recording.lost.launches, 0);
  EXPECT_EQ(recording.stacks - total.samples - total.calls + recording.lost.launches, 2'000'001);
  REQUIRE_SAMPLES(profile);
  if (recording.lost.samples == 0) GTEST_SKIP() << "the rings held all, or the kernel is old";
  EXPECT_EQ(profile.loss("host_samples_lost")->count, recording.lost.samples);
  EXPECT_GE(profile.at({"[not sampled]"}).cpu_ns, recording.lost.samples * kMs / 2);
}

TEST(HostRecording, KeepsNamesAndCallsOfAKilledProgramWhoseFileIsGone) {
  const ScratchFolder folder;
  std::filesystem::copy_file(built("host_cases"), folder / "gone");
  const HostRun run(
      {"--", "sh", "-c", "\"$0\" killed; sleep 0.2; rm \"$0\"; kill -9 $$", folder / "gone"});
  EXPECT_EQ(run.output.status.code, 128 + SIGKILL);
  EXPECT_EQ(HostProfile(run.path).at({"main", "usleep"}).calls, 1);
}

TEST(HostRecording, KeepsToTheDelayAndDuration) {
  const HostRun run(
      {"--delay", "0.02", "--duration", "0.17", "--", built("host_cases"), "known_times"});
  const HostProfile profile(run.path);
  const profile::host::Thread& main = *profile.thread(run.said("pid")).thread;
  EXPECT_LE(main.running_ns + main.waiting_ns + main.blocked_ns, 170 * kMs);
  EXPECT_GT(main.running_ns, 0);
  EXPECT_EQ(profile.at({"nap"}).calls, 0);
}

}  // namespace
}  // namespace warpglass::test
