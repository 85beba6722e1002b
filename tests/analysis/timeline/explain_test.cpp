#include <gmock/gmock.h>

#include "analysis/advice/advice.h"
#include "analysis/advice/focus.h"
#include "analysis/timeline/program.h"
#include "base/files.h"
#include "support/tools.h"

namespace warpglass::test {
namespace {

using testing::ContainsRegex;
using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;

std::vector<analysis::Focus> focuses_of(const Program& program, const std::string& excluded = "") {
  return analysis::choose_focuses(*open_report(Recorded(program).path()),
                                  [&](const std::string& name) { return name != excluded; });
}

TEST(Focus, IsTheShortestStretchWithATypicalLaunchOfEachLeadingKernel) {
  Program program;
  program.launch("solve", 30 * kMs);  // pages its memory in
  for (int step = 0; step < 10; ++step) {
    program.launch("tiny", 10 * kUs);
    program.launch("solve", 100 * kUs);
    program.launch("solve", 10 * kMs);
    program.launch("_Z3mixIPfEvT_", 2 * kMs);
  }
  EXPECT_THAT(focuses_of(program), ElementsAre(FieldsAre(R"(^(solve|mix<float\*>)$)", 2, 2)));
}

TEST(Focus, IsOneLaunchOfEachWhereTheyRunFarApart) {
  Program program;
  for (int i = 0; i < 50; ++i) program.launch("first", 2 * kMs);
  for (int i = 0; i < 50; ++i) program.launch("second", kMs);
  program.launch("last", 20 * kMs);
  EXPECT_THAT(focuses_of(program),
              ElementsAre(FieldsAre("^(first)$", 1, 1), FieldsAre("^(second)$", 1, 1),
                          FieldsAre("^(last)$", 0, 1)));
}

TEST(Focus, LeavesOutCommunicationAndWhatTheUserExcludes) {
  Program program;
  program.launch("ncclDevKernel_AllReduce_Sum_f32_RING_LL", 50 * kMs);
  program.launch("stream_executor::gpu::(anonymous namespace)::DelayKernel", 900 * kMs);
  program.launch("unwanted", 30 * kMs);
  program.launch("solve", 10 * kMs);
  EXPECT_THAT(focuses_of(program, "unwanted"), ElementsAre(FieldsAre("^(solve)$", 0, 1)));
}

// The script leaves a real timeline in its first run, and then does `rest`.
Captured explain_timeline_and(const std::string& rest, std::vector<std::string> flags = {}) {
  const ScratchFolder folder;
  const std::string timeline = PROJECT_FOLDER "/examples/recordings/transport-ranks.wgp";
  flags.insert(flags.begin(), {WARPGLASS_PROGRAM, "explain", "-o", folder / "run.wgp"});
  flags.insert(
      flags.end(),
      {"--", "sh", "-c",
       R"(eval "$WARPGLASS_SETTINGS"; [ $task != 4 ] || cp "$0"/*.wgc "$WARPGLASS_PROFILE"; )" +
           rest,
       timeline});
  return run_captured({flags});
}

TEST(Explain, SaysWhatWasNotMeasuredAndWhy) {
  const auto says = [](const char* cause) {
    return testing::AllOf(HasSubstr(cause), testing::Not(HasSubstr("suggest none")));
  };
  EXPECT_THAT(unwrapped(explain_timeline_and("").out),
              says("track_particles: no launch of it was captured"));
  EXPECT_THAT(unwrapped(explain_timeline_and("", {"--exclude", "."}).out),
              says("No kernel was measured, since all are left out by the filters"));
}

TEST(Explain, EndsOnCtrlCThoughTheProgramHandlesIt) {
  const Captured run = explain_timeline_and(
      "trap 'exit 0' INT; kill -INT $PPID; while :; do sleep 0.05; done", {"--rerun"});
  EXPECT_EQ(run.status.code, 130);
  EXPECT_THAT(run.err,
              testing::AllOf(HasSubstr("no kernel is replayed"), testing::Not(HasSubstr("run 2"))));
  EXPECT_THAT(unwrapped(run.out), HasSubstr("not run for counters, since it was interrupted"));
}

// A script stands in for the program: it leaves a real recording for the timeline and for calls,
// and none for counters, as where they are forbidden.
Captured explain_saved_runs(const ScratchFolder& folder, const std::string& path) {
  const std::string script = R"(eval "$WARPGLASS_SETTINGS"; echo "$task $kernel" >> "$1"
    case $task in
      4) cp "$0"/transport-ranks.wgp/*.wgc "$WARPGLASS_PROFILE" ;;
      0) cp "$0"/transport.wgp/*.wgc "$WARPGLASS_PROFILE" ;;
    esac)";
  const std::string recordings = PROJECT_FOLDER "/examples/recordings";
  return run_captured({{WARPGLASS_PROGRAM, "explain", "--rerun", "-o", folder / "run.wgp", "--",
                        "sh", "-c", script, recordings, folder / "runs"},
                       {{"PATH", path}, {"CUDA_HOME", ""}, {"CUDA_PATH", ""}}});
}

TEST(Explain, RerunsOnRequestForTheLeadingKernelAndGoesOnWithoutCounters) {
  REQUIRE_TOOL("nvdisasm");
  const ScratchFolder folder;
  const Captured run = explain_saved_runs(folder, environment_value("PATH"));
  ASSERT_EQ(run.status.code, 0) << run.err;
  const Bytes runs = read_file(folder / "runs");
  EXPECT_THAT(
      std::string(runs.begin(), runs.end()),
      ContainsRegex("^4 \n1 .*track_particles.*\n0 .*track_particles.*\n[5-9] .*track_particles"));
  EXPECT_THAT(run.err, HasSubstr("run 4 of the program, for probes"));
  EXPECT_THAT(unwrapped(run.out),
              ContainsRegex("Where the time goes.*The kernels that matter.*1. lane imbalance in "
                            "[a-z:]*track_particles, at main.cu:24: about [12]"));
  EXPECT_LE(std::ranges::count(run.out, '\n'), 40);
}

TEST(Explain, StillAdvisesWhereTheProbesCannotBeCompiled) {
  for (const char* found : {"/bin/nvdisasm", "/bin/nvcc", "/usr/local/cuda/bin/nvdisasm"}) {
    if (std::filesystem::exists(found)) GTEST_SKIP() << found << " cannot be hidden";
  }
  const ScratchFolder folder;
  const Captured run = explain_saved_runs(folder, "/bin");
  EXPECT_EQ(run.status.code, 0);
  EXPECT_THAT(run.err, HasSubstr("no probes are run"));
  EXPECT_THAT(run.out, HasSubstr("1. lane imbalance"));
}

TEST(Changes, SaveNoneOfTheTimeThatGoesToPageFaults) {
  const std::string trace = PROJECT_FOLDER "/examples/recordings/transport.wgp";
  Program program;
  program.launch(std::string(open_report(trace)->part<analysis::Advice>().changes.at(0).kernel),
                 20 * kMs);
  const uint64_t ns = Program::kBootNs + kMs;
  program.batch.paging.push_back(
      {ns, ns + 12 * kMs, records::Paging::Kind::kGpuFaults, {}, 0, 0, 0, 4});
  const Recorded both(program);
  std::filesystem::copy(trace, both.path());
  const auto report = open_report(both.path());
  const analysis::Change& change = report->part<analysis::Advice>().changes.at(0);
  EXPECT_NEAR(change.saving.value().ns, 8 * kMs * (1 - 1 / change.gain.value()), 1);
}

TEST(Changes, AreRankedByTheTimeTheySaveAndHaveLinesForEditors) {
  const std::string path = PROJECT_FOLDER "/examples/recordings/bottlenecks.wgp";
  const auto report = open_report(path);
  const std::vector<analysis::Change>& changes = report->part<analysis::Advice>().changes;
  ASSERT_GT(changes.size(), 10);
  EXPECT_TRUE(std::ranges::is_sorted(changes, std::greater(),
                                     [](const auto& one) { return one.saving.value().ns; }));
  const double ns =
      *analysis::leading_diagnosis(*report, changes[0].kernel)->configuration->total_ns;
  EXPECT_NEAR(changes[0].saving->ns, ns - ns / *changes[0].gain, 1);
  EXPECT_THAT(run_captured({{WARPGLASS_PROGRAM, "report", "--editor", path}}).out,
              ContainsRegex("\n[^ \n]*/memory.cu:[0-9]+: uncoalesced in scale_by_columns, about"));
}

}  // namespace
}  // namespace warpglass::test
