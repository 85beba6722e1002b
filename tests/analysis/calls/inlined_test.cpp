// Inlined functions in the tree, on traces small enough to work out by hand.
#include <gmock/gmock.h>

#include "analysis/calls/profile_builder.h"

namespace warpglass::test {
namespace {

analysis::Report report_with_frames(const std::vector<Step>& steps) {
  ProfileBuilder builder;
  builder.launch_warp(steps);
  return report_of(builder);
}

TEST(InlinedFrames, AreEnteredAndLeftSeveralAtOnce) {
  const auto report = report_with_frames({{0, start("k")},
                                          {10, go_to("k", "a/b")},
                                          {40, go_to("k", "a")},
                                          {45, go_to("k", "a")},
                                          {60, go_to("k", "c/d")},
                                          {100, exit_in("k")}});
  EXPECT_EQ(node_at(report, "k").exclusive_warp_ns, 10U);
  EXPECT_EQ(node_at(report, "k/a").calls, 32U);
  EXPECT_EQ(node_at(report, "k/a").inclusive_ns, 32 * 50U);
  EXPECT_EQ(node_at(report, "k/a/b").exclusive_warp_ns, 30U);
  EXPECT_EQ(node_at(report, "k/c/d").inclusive_warp_ns, 40U);
  EXPECT_EQ(function_named(report, "b").warp_calls, 1U);
  EXPECT_TRUE(node_at(report, "k/a").function->inlined);
  EXPECT_FALSE(node_at(report, "k").function->inlined);
  EXPECT_EQ(node_at(report, "k/a/b").call_site->source.line, 2U);
  EXPECT_TRUE(report.losses().empty());
}

TEST(InlinedFrames, HoldRealCallsAndEndWithTheirFunction) {
  const auto report = report_with_frames({{0, start("k")},
                                          {10, within(call("k", "f"), "a")},
                                          {20, go_to("f", "b")},
                                          {50, ret("f")},
                                          {55, call("k", "f", 1), 0xF},
                                          {60, ret("f"), 0xF},
                                          {70, exit_in("k")}});
  EXPECT_EQ(node_at(report, "k/a/f").calls, 32U);
  EXPECT_EQ(node_at(report, "k/a/f/b").inclusive_warp_ns, 30U);
  EXPECT_EQ(node_at(report, "k/f").calls, 4U);
  EXPECT_EQ(function_named(report, "f").calls, 36U);
  EXPECT_EQ(function_named(report, "f").warp_calls, 2U);
  EXPECT_TRUE(report.losses().empty());
}

TEST(InlinedFrames, AreKeptForEachLane) {
  const auto report = report_with_frames({{0, start("k")},
                                          {10, go_to("k", "a"), 0xFF},
                                          {30, go_to("k", ""), 0xFF},
                                          {30, go_to("k", "b"), ~0xFFU},
                                          {80, go_to("k", ""), ~0xFFU},
                                          {80, exit_in("k")}});
  EXPECT_EQ(node_at(report, "k/a").inclusive_ns, 8 * 20U);
  EXPECT_EQ(node_at(report, "k/b").inclusive_ns, 24 * 50U);
  EXPECT_EQ(node_at(report, "k/b").mean_active_lanes(), 24);
}

TEST(InlinedFrames, DoNotHideThatAnIndirectCallCameBack) {
  const auto report = report_with_frames({{0, start("k")},
                                          {10, within(call_pointer("k"), "a")},
                                          {30, go_to("k", "")},
                                          {40, exit_in("k")}});
  EXPECT_EQ(node_at(report, "k/a/(unknown)").calls, 32U);
  EXPECT_TRUE(report.losses().empty());
}

TEST(InlinedFrames, LeaveDeepRecursionExact) {
  constexpr uint64_t kDepth = 40;
  std::vector<Step> steps{{0, start("k")}, {1, call("k", "f")}};
  const auto add = [&](const Where& where) { steps.push_back({steps.size(), where}); };
  for (uint64_t level = 1; level < kDepth; ++level) add(within(call("f", "f"), "a"));
  for (uint64_t level = 0; level < kDepth; ++level) {
    add(go_to("f", "b"));
    add(ret("f"));
  }
  add(exit_in("k"));
  const auto report = report_with_frames(steps);
  EXPECT_EQ(function_named(report, "f").calls, 32 * kDepth);
  EXPECT_EQ(function_named(report, "a").calls, 32 * (kDepth - 1));
  EXPECT_EQ(function_named(report, "b").calls, 32 * kDepth);
  EXPECT_EQ(node_at(report, "k").exclusive_warp_ns, 2U);
  EXPECT_TRUE(report.losses().empty());
}

}  // namespace
}  // namespace warpglass::test
