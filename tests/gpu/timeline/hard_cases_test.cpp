// Programs that have broken other profilers.
#include <gmock/gmock.h>

#include <csignal>
#include <set>

#include "gpu/environment.h"
#include "gpu/timeline/recorded_run.h"

namespace warpglass::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

void expect_launches(const RecordedRun& run, size_t launches) {
  EXPECT_EQ(run.result.status.code, 0);
  run.only().expect_whole();
  EXPECT_EQ(run.only().kernels.size(), launches);
}

void expect_flat_memory(const RecordedRun& run) {
  // Holding CUPTI's records would take 80 MiB, and holding ours 30.
  const std::string& out = run.result.out;
  EXPECT_LT(std::stol(out.substr(out.find(':') + 1)), 20 << 10);
}

uint64_t lost_kernels(const RecordedProcess& process) {
  uint64_t count = 0;
  for (const format::Loss& loss : process.losses)
    count += loss.subject == "kernels" ? loss.count : 0;
  return count;
}

TEST(HardTimeline, KernelsThatWaitForEachOtherOverlap) {
  const RecordedRun run({test_program("waiting"), "handshake"});
  expect_launches(run, 2);
  const auto& kernels = run.only().kernels;
  EXPECT_LT(kernels.at(1).start_ns, kernels.at(0).end_ns);
  EXPECT_NE(kernels.at(1).stream, kernels.at(0).stream);
}

TEST(HardTimeline, ThreadsHaveTheirOwnContexts) {
  const RecordedRun run({test_program("launches"), "contexts"});
  expect_launches(run, 20);
  std::set<std::pair<uint32_t, uint32_t>> pairs;
  for (const auto& kernel : run.only().kernels) {
    pairs.emplace(kernel.context, run.only().call_of.at(kernel.correlation).thread);
  }
  EXPECT_EQ(pairs.size(), 4U);
}

TEST(HardTimeline, GoesOnAfterAReset) {
  expect_launches(RecordedRun({test_program("launches"), "reset"}), 3);
}

TEST(HardTimeline, HasKernelsThatWereQueuedAtExit) {
  expect_launches(RecordedRun({test_program("launches"), "no_wait"}), 5);
}

TEST(HardTimeline, HasEachNodeOfAGraphReplayed1000Times) {
  const RecordedRun run(timeline_case("large_graph"));
  expect_launches(run, 400'000);
  expect_flat_memory(run);
  std::map<uint64_t, int> by_node;
  for (const auto& kernel : run.only().kernels) ++by_node[kernel.node];
  EXPECT_EQ(by_node.size(), 400U);
  EXPECT_THAT(by_node, testing::Each(testing::Pair(testing::_, 1000)));
  const auto& call = run.only().call_of.at(run.only().kernels.at(0).correlation);
  EXPECT_EQ(run.only().names[call.name], "cudaGraphLaunch");
}

TEST(HardTimeline, ManyLaunchesTakeFlatMemoryAndFewBytes) {
  const RecordedRun run(timeline_case("many"));
  expect_launches(run, 500'000);
  expect_flat_memory(run);
  EXPECT_LT(run.only().bytes, 32U * 500'000);
}

TEST(HardTimeline, LosesNothingBesideALongKernel) {
  const RecordedRun run(timeline_case("flood"));
  expect_launches(run, 200'002);
  std::map<uint32_t, const format::timeline::Kernel*> in_order;
  for (const auto& kernel : run.only().kernels) in_order[kernel.correlation] = &kernel;
  std::map<uint32_t, uint64_t> last_start;
  uint64_t longest = 0;
  for (const auto& [correlation, kernel] : in_order) {
    ASSERT_GE(kernel->start_ns, std::exchange(last_start[kernel->stream], kernel->start_ns));
    longest = std::max(longest, kernel->end_ns - kernel->start_ns);
  }
  EXPECT_GT(longest, 5'090'000'000U);
}

TEST(HardTimeline, HasForkedAndSpawnedWorkersUnderAShell) {
  const RecordedRun run({"sh", "-c", "\"$0\" children; true", test_program("timeline_cases")});
  std::multiset<size_t> launches;
  for (const RecordedProcess& process : run.processes) {
    process.expect_whole();
    launches.insert(process.kernels.size());
    if (process.kernels.size() == 10) continue;
    EXPECT_EQ(process.range("parent").thread, process.description.pid);
  }
  EXPECT_THAT(launches, ElementsAre(1, 2, 3, 10));
}

void expect_four_ranks_inside_and_outside(const std::vector<std::string>& launcher) {
  if (!find_program(launcher.at(0))) skip_test("there is no " + launcher.at(0));
  std::vector<std::string> job = launcher;
  job.push_back(example_program("transport"));
  for (const bool inside : {false, true}) {
    const RecordedRun run = inside ? RecordedRun({job.back()}, {}, launcher) : RecordedRun(job);
    std::multiset<uint32_t> ranks;
    for (const RecordedProcess& process : run.processes) {
      process.expect_whole();
      EXPECT_EQ(process.launches_of("track_particles"), 1U);
      EXPECT_EQ(process.description.ranks, 4U);
      ranks.insert(process.description.rank);
    }
    EXPECT_THAT(ranks, ElementsAre(0, 1, 2, 3));
  }
}

TEST(HardTimeline, HasEachRankInsideAndOutsideMpirun) {
  expect_four_ranks_inside_and_outside({"mpirun", "--oversubscribe", "-n", "4"});
}

TEST(HardTimeline, HasAFaultThatIsPlantedInAJobAsItsFirstFinding) {
  if (!find_program("mpirun") || !std::filesystem::exists(test_program("job")))
    skip_test("there is no Open MPI");
  const auto advice_on = [](const char* fault) {
    return RecordedRun({"mpirun", "--oversubscribe", "-n", "4", test_program("job"), fault})
        .table_as_csv("advice");
  };
  EXPECT_THAT(advice_on("slow_rank"), testing::ContainsRegex("\n1,slow_rank,[^\n]*[Rr]ank 2 "));
  EXPECT_THAT(advice_on("exposed_exchange"), testing::HasSubstr("\n1,exposed_communication,"));
  EXPECT_THAT(advice_on("even"), testing::Not(testing::ContainsRegex(",slow_rank,|,exposed_comm")));
}

TEST(HardTimeline, HasEachRankInsideAndOutsideSrun) {
  // Elsewhere srun would queue a job in the user's name.
  if (environment_value("SLURM_JOB_ID").empty()) skip_test("this is no Slurm allocation");
  expect_four_ranks_inside_and_outside({"srun", "--overlap", "--overcommit", "-n", "4"});
}

TEST(HardTimeline, KeepsTheKernelsBeforeAFault) {
  const RecordedRun run(timeline_case("fault"));
  EXPECT_EQ(run.result.status.code, 3);
  EXPECT_EQ(run.only().launches_of("tick"), 100U);
  EXPECT_EQ(lost_kernels(run.only()), 1U);
}

TEST(HardTimeline, KeepsWhatCameBeforeASuddenEnd) {
  for (const auto& [name, status] : {std::pair{"abort", 128 + SIGABRT},
                                     {"interrupt", 128 + SIGINT},
                                     {"quick_exit", 5},
                                     {"kill", 128 + SIGKILL},
                                     {"hang", 128 + SIGTERM}}) {
    SCOPED_TRACE(name);
    const RecordedRun run(timeline_case(name));
    EXPECT_EQ(run.result.status.code, status);
    EXPECT_EQ(run.only().launches_of("tick"), 100U);
    EXPECT_EQ(lost_kernels(run.only()), status == 128 + SIGTERM ? 1U : 0U);
    EXPECT_FALSE(run.only().ended);
    EXPECT_THAT(run.result.err, HasSubstr("incomplete"));
  }
}

TEST(HardTimeline, AFullDiskEndsTheProfileButNotTheProgram) {
  const RecordedRun run({"sh", "-c", "trap '' XFSZ; ulimit -f 200; exec \"$0\" large_graph",
                         test_program("timeline_cases")});
  EXPECT_EQ(run.result.status.code, 0);
  EXPECT_THAT(run.result.err, HasSubstr("The profile ends here"));
  EXPECT_GT(run.only().kernels.size(), 0U);
  EXPECT_FALSE(run.only().ended);
}

TEST(HardTimeline, NamesAnotherUserOfCupti) {
  const RecordedRun run(timeline_case("other_profiler"));
  EXPECT_EQ(run.result.status.code, 0);
  EXPECT_GE(run.only().kernels.size(), 10U);
  EXPECT_THAT(run.result.err, HasSubstr("torch.profiler"));
}

TEST(HardTimeline, AFilterThatMatchesNothingNamesTheKernelsThatRan) {
  const RecordedRun run(timeline_case("ten"), {"--kernel", "absent"});
  expect_launches(run, 0);
  EXPECT_THAT(run.result.err, HasSubstr("tick"));
}

}  // namespace
}  // namespace warpglass::test
