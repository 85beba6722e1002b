// Calling contexts and the corrected clock, on traces small enough to work out by hand.
#include <gmock/gmock.h>

#include "analysis/calls/profile_builder.h"

namespace warpglass::test {
namespace {

using analysis::Report;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;

Report report_of_warp(const std::vector<Step>& steps, std::vector<uint32_t> probe_cost_ns = {}) {
  ProfileBuilder builder;
  builder.context.probe_cost_ns = std::move(probe_cost_ns);
  builder.launch_warp(steps);
  return report_of(builder);
}

TEST(Calls, KeepTwoSitesOfOneCalleeApart) {
  const Report report = report_of_warp({{0, start("k")},
                                        {10, call("k", "f", 0)},
                                        {11, entry("f")},
                                        {40, ret("f")},
                                        {50, call("k", "f", 1), 0xF},
                                        {55, call("f", "g"), 0xF},
                                        {65, ret("g"), 0xF},
                                        {70, ret("f"), 0xF},
                                        {100, exit_in("k")}});
  const auto sites = nodes_at(report, "k/f");
  ASSERT_EQ(sites.size(), 2U);
  EXPECT_EQ(sites[0].calls, 32U);
  EXPECT_EQ(sites[0].inclusive_ns, 32 * 30U);
  EXPECT_EQ(sites[1].calls, 4U);
  EXPECT_EQ(sites[1].inclusive_ns, 4 * 20U);
  EXPECT_EQ(sites[1].exclusive_ns, 4 * 10U);
  EXPECT_EQ(sites[1].mean_active_lanes(), 4);
  EXPECT_EQ(node_at(report, "k").inclusive_ns, 32 * 100U);
  EXPECT_EQ(function_named(report, "k").calls, 32U);
  EXPECT_EQ(function_named(report, "f").calls, 36U);
  EXPECT_EQ(function_named(report, "f").warp_calls, 2U);
  EXPECT_TRUE(report.losses().empty());
}

TEST(Calls, ThroughAPointerShowEachLanesRealCallee) {
  const Report report = report_of_warp({{0, start("k"), 0xFF},
                                        {10, call_pointer("k"), 0xFF},
                                        {10, entry("a"), 0x03},
                                        {30, ret("a"), 0x03},
                                        {35, ret("without_entry_probe"), 0x1C},
                                        {50, exit_in("k"), 0xFF}});
  EXPECT_EQ(node_at(report, "k/a").calls, 2U);
  EXPECT_EQ(node_at(report, "k/a").inclusive_ns, 2 * 20U);
  EXPECT_EQ(node_at(report, "k/without_entry_probe").inclusive_ns, 3 * 5U);
  EXPECT_EQ(node_at(report, "k/(unknown)").inclusive_ns, 3 * 15U);
  EXPECT_TRUE(report.losses().empty());
}

TEST(Calls, IntoTheDriverAreNodes) {
  const Report report = report_of_warp({{0, start("k"), 1},
                                        {10, call_external("k", "vprintf"), 1},
                                        {90, back_from_external("k"), 1},
                                        {100, exit_in("k"), 1}});
  EXPECT_EQ(node_at(report, "k/vprintf").inclusive_ns, 80U);
  EXPECT_EQ(node_at(report, "k").exclusive_ns, 20U);
}

TEST(Calls, EndWhereAThreadExitsInsideThem) {
  const Report report = report_of_warp({{0, start("k"), 3},
                                        {10, call("k", "f"), 3},
                                        {20, exit_in("f"), 1},
                                        {60, ret("f"), 2},
                                        {100, exit_in("k"), 2}});
  EXPECT_EQ(node_at(report, "k/f").inclusive_ns, 10 + 50U);
  EXPECT_EQ(node_at(report, "k").inclusive_ns, 20 + 100U);
}

TEST(Calls, FromDifferentContextsInOneRecordAreOneWarpCall) {
  const Report report = report_of_warp({{0, start("k"), 0xF},
                                        {0, call("k", "f", 0), 0x7},
                                        {0, call("k", "f", 1), 0x8},
                                        {40, call("f", "g"), 0xF},
                                        {40, exit_in("g"), 0xF}});
  EXPECT_EQ(nodes_at(report, "k/f/g").size(), 2U);
  EXPECT_EQ(function_named(report, "g").warp_calls, 1U);
  EXPECT_EQ(function_named(report, "f").exclusive_warp_ns, 40U);
  EXPECT_EQ(nodes_at(report, "k/f")[1].mean_active_lanes(), 4);
}

TEST(Calls, FoldDeepRecursionAndStillReturnToTheRightPlace) {
  constexpr uint64_t kDepth = 100;
  std::vector<Step> steps{{0, start("k"), 1}, {1, call("k", "f"), 1}};
  while (steps.size() <= kDepth) steps.push_back({steps.size(), call("f", "f"), 1});
  while (steps.size() <= 2 * kDepth) steps.push_back({steps.size(), ret("f"), 1});
  steps.push_back({steps.size(), call("k", "after"), 1});
  steps.push_back({steps.size(), exit_in("after"), 1});
  const Report report = report_of_warp(steps);
  EXPECT_EQ(report.kernels()[0].tree.size(), 1 + 16 + 1U);
  EXPECT_EQ(function_named(report, "f").calls, kDepth);
  EXPECT_EQ(function_named(report, "f").inclusive_ns, 2 * kDepth - 1);
  EXPECT_EQ(node_at(report, "k/after").calls, 1U);
  EXPECT_TRUE(report.losses().empty());
  EXPECT_THAT(report.method(), Contains(HasSubstr("folded")));
}

TEST(CallTree, StopsGrowingByRecursionWhenItIsLarge) {
  profile::CallTree tree;
  std::vector<profile::NodeId> level{tree.callee_of(tree.root_for(1), 0, 2)};
  for (int depth = 0; depth < 6; ++depth) {
    for (const profile::NodeId caller : std::exchange(level, {})) {
      for (uint32_t site = 1; site <= 8; ++site) level.push_back(tree.callee_of(caller, site, 2));
    }
  }
  EXPECT_EQ(tree.size(), profile::CallTree::kMaxNodesWithRecursion);
  EXPECT_EQ(tree[level.back()].function, 2U);
}

TEST(CallTree, HangsNewContextsUnderTheKernelWhenItIsFull) {
  profile::CallTree tree;
  const profile::NodeId root = tree.root_for(1);
  const profile::NodeId caller = tree.callee_of(root, 0, 2);
  for (uint32_t site = 1; tree.size() < profile::CallTree::kMaxNodes; ++site) {
    tree.callee_of(caller, site, 3);
  }
  EXPECT_FALSE(tree.overflowed());
  EXPECT_EQ(tree[tree.callee_of(caller, 0, 4)].parent, root);
  EXPECT_TRUE(tree.overflowed());
}

TEST(Calls, CountReturnsThatDoNotMatchAndCarryOn) {
  const Report report = report_of_warp({{0, start("k"), 3},
                                        {1, ret("never_called"), 3},
                                        {2, call("k", "f"), 1},
                                        {3, call("f", "g"), 1},
                                        {4, ret("f"), 1},
                                        {5, call("k", "h"), 1},
                                        {6, ret("h"), 1},
                                        {7, exit_in("k"), 3}});
  EXPECT_THAT(loss_counts(report), ElementsAre(Pair("unmatched_return", 3)));
  EXPECT_EQ(node_at(report, "k/h").calls, 1U);
}

TEST(Calls, MergeOverLaunchesAndProcessesWhateverTheirSiteNumbers) {
  const ScratchFolder folder;
  for (const uint32_t first_site : {1U, 8'000'000U}) {
    ProfileBuilder builder;
    builder.module.sites.first_site = first_site;
    for (const uint64_t at : {0, 100}) {
      builder.launch_warp({{at, start("_Z1kv")},
                           {at + 1, call("_Z1kv", "$_Z1kv$_Z1fi")},
                           {at + 2, ret("$_Z1kv$_Z1fi")},
                           {at + 3, exit_in("_Z1kv")}});
    }
    builder.write(folder / (std::to_string(first_site) + ".wgc"));
  }
  const Report report(folder.path());
  EXPECT_EQ(node_at(report, "k()/f(int)").calls, 4 * 32U);
  EXPECT_EQ(report.trace().launches.size(), 4U);
}

TEST(Clock, LeavesOutTheProbesCostAndNeverRunsBackwards) {
  const Report report = report_of_warp({{0, start("k"), 1},
                                        {100, call("k", "f"), 1},
                                        {120, ret("f"), 1},
                                        {110, call("k", "g"), 1},
                                        {200, ret("g"), 1},
                                        {300, exit_in("k"), 1}},
                                       {30});
  EXPECT_EQ(node_at(report, "k/f").inclusive_ns, 0U);
  EXPECT_EQ(node_at(report, "k/g").inclusive_ns, 50U);
  EXPECT_EQ(node_at(report, "k").exclusive_ns, 70 + 70U);
  EXPECT_EQ(report.trace().launches[0].duration_ns(), 300U);
  EXPECT_THAT(report.method(), Contains(HasSubstr("taken out: 30 ns")));
}

TEST(Clock, ChargesABatchToTheRecordThatFillsOrEndsIt) {
  ProfileBuilder builder;
  builder.context = {1, "Test GPU", 90, 1, {50}, 10, {70}};
  builder.launch_warp({{0, start("k"), 3},
                       {100, call("k", "f"), 3},
                       {200, ret("f"), 3},
                       {300, call("k", "g"), 3},
                       {400, ret("g"), 3},
                       {500, exit_in("k"), 2},
                       {600, call("k", "h"), 1},
                       {700, ret("h"), 1},
                       {800, call("k", "i"), 1},
                       {900, ret("i"), 1},
                       {1000, exit_in("k"), 1}});
  builder.module.sites.functions.at(0).batch_size = 3;
  const Report report = report_of(builder);
  EXPECT_EQ(node_at(report, "k/f").inclusive_ns, 2 * 90U);
  EXPECT_EQ(node_at(report, "k/g").inclusive_ns, 2 * 30U);
  EXPECT_EQ(node_at(report, "k/h").inclusive_ns, 90U);
  EXPECT_EQ(node_at(report, "k/i").inclusive_ns, 30U);
  EXPECT_THAT(report.method(), Contains(HasSubstr("10 ns, and for the last of a batch 70")));
}

TEST(Clock, LeavesOutThePageTurnsOfQuickProbesWithoutALoss) {
  ProfileBuilder builder;
  builder.context = {.id = 1, .sm_count = 1, .probe_cost_ns = {50}, .quick_cost_ns = 10};
  builder.launch_warp({{0, start("k"), 1}, {100, buffer_wait(), 0}, {900, exit_in("k"), 1}});
  builder.module.sites.functions.at(0).has_quick_probes = true;
  const Report report = report_of(builder);
  EXPECT_EQ(node_at(report, "k").inclusive_ns, 90U);
  EXPECT_EQ(node_at(report, "k").probe_ns, 810U);
  EXPECT_TRUE(report.losses().empty());
}

TEST(Clock, LeavesOutMoreAfterARecordWithOtherLanes) {
  ProfileBuilder builder;
  builder.context = {
      .id = 1, .sm_count = 1, .probe_cost_ns = {50}, .quick_cost_ns = 10, .new_lanes_cost_ns = 25};
  builder.launch_warp({{0, start("k"), 3},
                       {100, call("k", "f"), 3},
                       {200, ret("f"), 3},
                       {300, call("k", "g"), 3},
                       {400, ret("g"), 3},
                       {500, call("k", "h"), 1},
                       {600, ret("h"), 1},
                       {700, exit_in("k"), 3}});
  for (Function& each : builder.module.sites.functions) each.has_quick_probes = true;
  const Report report = report_of(builder);
  EXPECT_EQ(node_at(report, "k/g").inclusive_ns, 2 * 90U);
  EXPECT_EQ(node_at(report, "k/h").inclusive_ns, 65U);
}

TEST(Clock, UsesEachSmsOwnCost) {
  ProfileBuilder builder;
  builder.context = {1, "Test GPU", 90, 2, {10, 40}};
  builder.launch("k", 2, 1);
  for (const uint32_t sm : {0, 1})
    builder.warp({{0, start("k"), 1}, {100, exit_in("k"), 1}}, sm, sm);
  EXPECT_EQ(node_at(report_of(builder), "k").inclusive_ns, 90 + 60U);
}

TEST(Clock, StandsStillDuringABufferWait) {
  ProfileBuilder builder;
  builder.launch("k", 1, 1);
  builder.warp({{0, buffer_wait(), 1},
                {500, start("k"), 1},
                {510, call("k", "f"), 1},
                {530, buffer_wait(), 1},
                {9530, ret("f"), 1},
                {9540, exit_in("k"), 1}});
  for (const size_t events_in_run : {1, 3, 100}) {
    builder.events_in_run = events_in_run;
    const Report report = report_of(builder);
    EXPECT_EQ(node_at(report, "k/f").inclusive_ns, 20U);
    ASSERT_THAT(loss_counts(report), ElementsAre(Pair("buffer_wait", 2)));
    EXPECT_EQ(report.losses()[0].duration_ns, 9500U);
    EXPECT_THAT(report.losses()[0].text, HasSubstr("--buffer-size"));
    EXPECT_TRUE(analysis::is_complete(report.losses()));
    EXPECT_THAT(report.method(), Contains(HasSubstr("no calibration")));
  }
}

}  // namespace
}  // namespace warpglass::test
