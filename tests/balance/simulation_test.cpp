// The library's whole loop, on a simulated GPU.
#include <gtest/gtest.h>

#include <cstring>
#include <map>
#include <set>

#include "profile/calls/balance_model.h"
#include "random_tasks.h"
#include "simulated_gpu.h"
#include "warpglass/balance/loop.h"

namespace warpglass::test {
namespace {

// The advisor's model must be of this library.
static_assert(profile::kUncrowdedWarps == kUncrowdedWarps);
static_assert(profile::kSpreadWithOneCase == BalanceOptions::best_for(1).spread);
static_assert(profile::kSpreadWithCases == BalanceOptions::best_for(2).spread);

constexpr detail::Room kRoom{.sms = 2, .blocks_in_sm = 1};

// A machine that notes when a warp's iteration ends.
struct CountingGpu : SimulatedGpu {
  static inline std::map<std::pair<unsigned, unsigned>, unsigned>
      iterations;  // by block and thread
  // With 0, steps take no time and all warps are always in the middle of regrouping.
  static inline unsigned step_length = 0;

  static bool sync_any(bool vote) {
    if (thread() % 32 == 0 && step_length != 0) {
      for (unsigned left = cycles() % step_length; left != 0; --left) fence_block();  // yields
    }
    ++iterations[{block(), thread()}];
    return SimulatedGpu::sync_any(vote);
  }
};

// The steps that one warp ran in one iteration.
struct Batch {
  std::set<unsigned> cases;
  unsigned lanes = 0;
};
using Batches = std::map<std::tuple<unsigned, unsigned, unsigned>, Batch>;

Batches simulate(const Configuration& configuration, unsigned last_case = kRandomCases) {
  SCOPED_TRACE(configuration.text());
  const Workload& workload = configuration.workload;
  const detail::Layout layout = detail::lay_out(configuration.options, workload.tasks,
                                                configuration.threads, configuration.blocks, kRoom);
  const detail::Workspace<RandomTask> workspace(layout);
  std::vector<detail::Counters> memory(workspace.bytes() / sizeof(detail::Counters) + 1);
  std::memset(memory.data(), 0xAB, workspace.bytes());
  std::memset(memory.data(), 0, workspace.zeroed_bytes());
  const auto plan = workspace.plan(memory.data(), workload.tasks);

  std::vector<Footprint> footprints(workload.tasks);
  Batches batches;
  CountingGpu::iterations.clear();
  const auto start = [&](unsigned index, RandomTask& task) {
    EXPECT_EQ(task.index | task.step | task.hash, 0) << "an earlier task's state is left";
    task = workload.task(index);
    ++footprints.at(index).starts;
    return workload.steps(index) != 0;
  };
  const auto step = [&](RandomTask& task) {
    const unsigned block = SimulatedGpu::block();
    const unsigned thread = SimulatedGpu::thread();
    Batch& batch = batches[{block, thread / 32, CountingGpu::iterations[{block, thread}]}];
    batch.cases.insert(std::min(task.next_case(), kRandomCases - 1));
    ++batch.lanes;
    task.advance();
    footprints.at(task.index).add_step(task);
    return task.step < workload.steps(task.index);
  };
  const auto case_of = [&](const RandomTask& task) {
    return std::min(task.next_case(), last_case);
  };
  EXPECT_TRUE(SimulatedGpu::run(
      {layout.blocks, layout.threads, kRoom.sms * kRoom.blocks_in_sm, workload.seed},
      [&] { detail::run_tasks<CountingGpu, kRandomCases>(plan, start, step, case_of); }));

  unsigned wrong = 0;
  for (unsigned i = 0; i < workload.tasks; ++i)
    wrong += workload.is_exact(i, footprints[i]) ? 0 : 1;
  EXPECT_EQ(wrong, 0);
  return batches;
}

double mean_lanes(const Workload& workload, const BalanceOptions& options, unsigned threads = 128,
                  unsigned last_case = kRandomCases) {
  Configuration configuration(0, {1, 1, 32, 1});
  configuration.workload = workload;
  configuration.options = options;
  configuration.threads = threads;
  configuration.blocks = 0;
  const Batches batches = simulate(configuration, last_case);
  double lanes = 0;
  for (const auto& [when, batch] : batches) lanes += batch.lanes;
  return lanes / static_cast<double>(batches.size());
}

TEST(SimulatedBalance, RunsEveryStepOnceAndInOrderWithOneCaseInAWarp) {
  for (uint32_t seed = 0; seed < 120 && !HasFailure(); ++seed) {
    const Configuration configuration(seed, {.tasks = 300, .steps = 4, .threads = 96, .blocks = 8});
    for (const auto& [when, batch] : simulate(configuration)) {
      if (configuration.options.regroup != Regroup::kNone) {
        ASSERT_EQ(batch.cases.size(), 1) << configuration.text();
      }
    }
  }
}

TEST(SimulatedBalance, StealingFillsTheWarpsThatRefillLeavesHalfEmpty) {
  const Workload odd_even{0, 256, 100, Workload::kOddEven};
  EXPECT_LT(mean_lanes(odd_even, {.refill = true}), 17);
  EXPECT_GT(mean_lanes(odd_even, {.steal = Steal::kAlways}), 28);
}

TEST(SimulatedBalance, RegroupingAcrossABlockFillsMoreLanesThanWithinAWarp) {
  const Workload equal{0, 1024, 8, Workload::kEqual};
  const double within_warp = mean_lanes(equal, {.refill = true, .regroup = Regroup::kWarp});
  EXPECT_GT(mean_lanes(equal, {.refill = true, .regroup = Regroup::kBlock}), 1.5 * within_warp);
}

// The advisor's model rests on this.
TEST(SimulatedBalance, RegroupingTwoCasesKeepsHalfABatchParked) {
  CountingGpu::step_length = 4000;
  for (const unsigned warps : {1, 2}) {
    const Workload equal{0, 1024 * warps, 8, Workload::kEqual};
    const double lanes =
        mean_lanes(equal, {.refill = true, .regroup = Regroup::kBlock}, 32 * warps, 1);
    EXPECT_NEAR(lanes, 32 * warps / (warps + 0.5), 2) << warps;
  }
  CountingGpu::step_length = 0;
}

TEST(BalanceLayout, SpreadsFewTasksOverManyWarpsAndKeepsManyResident) {
  const detail::Room room{.sms = 100, .blocks_in_sm = 8};
  const BalanceOptions options = BalanceOptions::best_for(2);
  const detail::Layout few = detail::lay_out(options, 3200, 128, 0, room);
  EXPECT_EQ(few.seats_in_warp, 4);
  EXPECT_EQ(few.blocks, 200);
  EXPECT_FALSE(detail::lay_out(BalanceOptions::best_for(1), 3200, 128, 0, room).steal);
  const detail::Layout many = detail::lay_out(options, detail::kMaxTasks, 128, 0, room);
  EXPECT_EQ(many.seats_in_warp, 32);
  EXPECT_EQ(many.blocks, 800);
  EXPECT_TRUE(detail::lay_out(BalanceOptions::best_for(1), 100'096, 128, 0, room).steal);
  EXPECT_EQ(detail::lay_out({.steal = Steal::kAlways}, 100'096, 128, 0, room).blocks, 782);
}

TEST(BalanceLayout, EmptiesWarpsOnlyForLackOfTasksWhateverTheUsersGrid) {
  const auto lanes = [](uint64_t tasks, unsigned blocks) {
    return detail::lay_out(BalanceOptions::best_for(2), tasks, 256, blocks,
                           {.sms = 132, .blocks_in_sm = 8})
        .seats_in_warp;
  };
  for (const unsigned blocks : {0, 132, 2048, 8192}) {
    EXPECT_EQ(lanes(200'000, blocks), 32) << blocks;
    EXPECT_EQ(lanes(4224, blocks), 4) << blocks;  // 132 SMs, 8 warps, 4 lanes
  }
  EXPECT_EQ(lanes(4224, 33), 16);
}

}  // namespace
}  // namespace warpglass::test
