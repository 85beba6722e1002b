// Who waits for whom in MPI and NCCL, in timelines whose answers are known.
#include <gmock/gmock.h>

#include "analysis/timeline/program.h"

namespace warpglass::test {
namespace {

using testing::AllOf, testing::HasSubstr, testing::Not, testing::StartsWith;

std::string rows_of_job(const std::vector<Program>& ranks, std::string_view table,
                        const std::vector<std::string_view>& columns) {
  return rows_of(*open_report(Recorded(ranks).path()), table, columns);
}

std::string advice_of(const MpiJob& job) {
  return rows_of_job(mpi_job(job), "advice", {"kind", "text"});
}

std::string waits_of(const std::vector<Program>& ranks) {
  return rows_of_job(ranks, "collectives", {"ranks", "typical_ns", "waiting_ns", "awaited_rank"});
}

uint64_t rank_two_is_late(uint32_t rank, int /*step*/) { return rank == 2 ? 8 * kMs : 0; }

TEST(Collectives, NameTheRankThatComesLastAndTheWaitForIt) {
  const auto ranks = mpi_job({.host_ns = rank_two_is_late, .steps = 1000});
  EXPECT_EQ(waits_of(ranks), "4|6010000|6000000|2\n");
  EXPECT_EQ(rows_of_job(ranks, "collectives", {"name", "group", "calls", "bytes", "total_ns"}),
            "MPI_Allreduce|ranks 0, 1, ..., 3|4000|32000|24040000000\n");
  EXPECT_THAT(unwrapped(Recorded(ranks).run("report").out),
              testing::ContainsRegex("2 \\(100%\\) +MPI_Allreduce"));
}

TEST(Collectives, NameNoRankWhereCallsCannotBeCompared) {
  auto without_a_rank = mpi_job({.host_ns = rank_two_is_late});
  without_a_rank.erase(without_a_rank.begin() + 2);
  EXPECT_EQ(waits_of(without_a_rank), "3|||\n");
  auto without_a_call = mpi_job({.host_ns = rank_two_is_late});
  without_a_call[1].batch.ranges.pop_back();
  EXPECT_EQ(waits_of(without_a_call), "4|||\n");
  // Any rank but the root may leave at once.
  EXPECT_EQ(waits_of(mpi_job({.host_ns = rank_two_is_late, .function = "MPI_Reduce"})), "4|||\n");
}

TEST(Collectives, OfNcclTakeAsLongAsTheirKernels) {
  std::vector<Program> ranks(3);
  for (uint32_t rank = 0; rank < 3; ++rank) {
    Program& program = ranks[rank];
    program.be_rank(rank, 3);
    for (int step = 0; step < 9; ++step) {
      program.push("ncclAllReduce", records::Range::Kind::kLibrary, "NCCL");
      program.launch("ncclDevKernel_AllReduce_Sum_f32_RING_LL", (rank == 1 ? 1 : 4) * kMs);
      program.pop();
      program.batch.ranges.back().group = program.name("communicator 7");
    }
  }
  EXPECT_EQ(waits_of(ranks), "3|3000000|2000000|1\n");
  ranks.pop_back();
  EXPECT_EQ(waits_of(ranks), "2|||\n");
}

TEST(MpiFindings, AreAbsentFromAnEvenJobWithAQuickExchange) {
  EXPECT_EQ(advice_of({}), "");
  EXPECT_EQ(advice_of({.shares_gpu = true}), "");
}

TEST(MpiFindings, TellAnExposedExchange) {
  for (const bool shares_gpu : {false, true}) {
    EXPECT_THAT(advice_of({.exchange_ns = 10 * kMs, .shares_gpu = shares_gpu}),
                AllOf(StartsWith("exposed_communication|"), HasSubstr("in MPI_Allreduce"),
                      HasSubstr(shares_gpu ? "(200 ms)" : "(800 ms over all GPUs)"),
                      Not(HasSubstr("late_rank")), Not(HasSubstr("idle_gaps"))));
  }
  const auto ranks = mpi_job({.exchange_ns = 10 * kMs});
  EXPECT_THAT(rows_of_job(ranks, "communication", {"rank", "hidden_ns", "exposed_ns"}),
              HasSubstr("3|0|210000000\n"));
  EXPECT_THAT(rows_of_job(ranks, "gpus", {"host_idle_ns", "mpi_idle_ns"}), StartsWith("0|200"));
}

TEST(MpiFindings, BlameTheLateRankAndNotTheExchange) {
  EXPECT_THAT(advice_of({.host_ns = rank_two_is_late}),
              AllOf(StartsWith("late_rank|"), HasSubstr("rank 2 on node, which causes about 100"),
                    Not(HasSubstr("exposed_communication"))));
  EXPECT_THAT(advice_of({.host_ns = rank_two_is_late, .function = "MPI_Waitall"}),
              AllOf(StartsWith("late_rank|"), HasSubstr("rank 2 on node, which spends the least")));
}

TEST(MpiFindings, BlameALateRankOnASharedGpuWhicheverLaunchesFirst) {
  for (const uint32_t late : {0, 2}) {
    const auto host_ns = [late](uint32_t rank, int) { return rank == late ? 40 * kMs : 0; };
    EXPECT_THAT(advice_of({.host_ns = host_ns, .shares_gpu = true}),
                AllOf(StartsWith("late_rank|"), HasSubstr("rank " + std::to_string(late)),
                      Not(HasSubstr("idle_gaps"))));
  }
}

TEST(MpiFindings, NameNoRankIfEachIsLateInTurn) {
  const auto in_turn = [](uint32_t rank, int step) { return rank == step % 4U ? 8 * kMs : 0; };
  EXPECT_THAT(advice_of({.host_ns = in_turn}),
              AllOf(StartsWith("late_rank|"), HasSubstr("differs from call to call"),
                    Not(HasSubstr("exposed_communication"))));
}

TEST(MpiFindings, AreRightAboutARareCallWhetherOrNotItIsSampled) {
  for (const int rare : {700, 701, 702, 703, 704}) {
    EXPECT_THAT(advice_of({.steps = 800, .large_step = rare}),
                AllOf(StartsWith("exposed_communication|"), Not(HasSubstr("late_rank"))));
    const auto host_ns = [rare](uint32_t rank, int step) {
      return rank == 0 ? 200 * kUs : rank == 1 && step == rare ? 3000 * kMs : 0;
    };
    EXPECT_THAT(advice_of({.host_ns = host_ns, .steps = 800}),
                AllOf(StartsWith("late_rank|"), HasSubstr("wait for rank 1 ")));
  }
}

TEST(MpiFindings, LeaveOutAThreadThatOnlyListens) {
  auto ranks = mpi_job({.host_ns = [](uint32_t, int) { return 40 * kMs; }, .shares_gpu = true});
  for (Program& rank : ranks) {
    rank.batch.ranges.push_back({Program::kBootNs + kMs, rank.now_ns,
                                 records::Range::Kind::kLibrary, rank.name("MPI_Recv"),
                                 rank.name("MPI"), 7});
  }
  EXPECT_EQ(rows_of_job(ranks, "advice", {"kind"}), "idle_gaps\n");
}

TEST(MpiFindings, LeaveARankWithSlowKernelsToItsOwnFinding) {
  const auto slow = [](uint32_t rank, int) { return (rank == 2 ? 25 : 5) * kMs; };
  for (const bool shares_gpu : {false, true}) {
    EXPECT_EQ(
        rows_of_job(mpi_job({.kernel_ns = slow, .shares_gpu = shares_gpu}), "advice", {"kind"}),
        "slow_rank\n");
  }
}

}  // namespace
}  // namespace warpglass::test
