// A function may be folded at any moment of a trace, and then counts as folded in all of it.
#include <gmock/gmock.h>

#include "analysis/calls/profile_builder.h"

namespace warpglass::test {
namespace {

using testing::Contains;
using testing::HasSubstr;

analysis::Report report_with(std::vector<format::Folded> folded, const std::vector<Step>& steps) {
  ProfileBuilder builder;
  builder.folded = std::move(folded);
  builder.launch_warp(steps);
  return report_of(builder);
}

TEST(FoldedFunction, HasAllOfItsCallsAndNoneOfItsTime) {
  const auto report = report_with({{"f"}}, {{0, start("k")},
                                            {10, call("k", "f")},
                                            {20, ret("f")},
                                            {30, call("k", "f")},  // its return is not recorded
                                            {70, call("k", "f"), 0xF, 255},
                                            {100, exit_in("k")}});
  EXPECT_EQ(node_at(report, "k/f").calls, 2 * 32 + 256 * 4U);
  EXPECT_EQ(node_at(report, "k/f").warp_calls, 258U);
  EXPECT_EQ(node_at(report, "k/f").inclusive_ns, 0U);
  EXPECT_EQ(node_at(report, "k").exclusive_warp_ns, 100U);
  EXPECT_TRUE(report.losses().empty());
  EXPECT_THAT(report.method(), Contains(HasSubstr("were folded: f.")));
}

TEST(FoldedFunction, LeavesItsCalleesToItsCallersFrame) {
  const auto report = report_with({{"f"}}, {{0, start("k")},
                                            {10, go_to("k", "a")},
                                            {15, go_to("f", "in_f")},
                                            {20, within(call("f", "g"), "in_f")},
                                            {50, ret("g")},
                                            {60, within(call("k", "f"), "a")},
                                            {100, exit_in("k")}});
  EXPECT_EQ(node_at(report, "k/a/g").inclusive_warp_ns, 30U);
  EXPECT_EQ(node_at(report, "k/a/f").calls, 32U);
  EXPECT_EQ(node_at(report, "k/a").calls, 32U);
  EXPECT_EQ(node_at(report, "k/a").exclusive_warp_ns, 60U);
  EXPECT_TRUE(report.losses().empty());
}

TEST(FoldedFunction, MayBeCalledThroughAPointer) {
  const auto report = report_with({{"f"}}, {{0, start("k")},
                                            {10, call_pointer("k")},
                                            {10, entry("f")},
                                            {30, ret("f")},
                                            {50, exit_in("k")}});
  EXPECT_EQ(node_at(report, "k/f").calls, 32U);
  EXPECT_EQ(node_at(report, "k").exclusive_warp_ns, 50U);
  EXPECT_TRUE(report.losses().empty());
}

TEST(FoldedFunction, IsNotCalledAgainByComingBackFromCodeWithoutProbes) {
  const auto report = report_with({{"f"}}, {{0, start("k")},
                                            {10, call("k", "f")},
                                            {20, call_pointer("f")},
                                            {30, call("f", "g")},
                                            {40, ret("g")},
                                            {50, exit_in("k")}});
  EXPECT_EQ(function_named(report, "f").calls, 32U);
  EXPECT_EQ(node_at(report, "k/g").calls, 32U);
}

TEST(FoldedFunction, InALoopShowsTheLanesThatHaveFinished) {
  const auto report = report_with({{"f"}}, {{0, start("k")},
                                            {100, call("k", "f")},
                                            {20'000, call("k", "f"), 1, 198},
                                            {20'000, exit_in("k")}});
  const auto& lanes = report.kernels().at(0).lanes;
  EXPECT_NEAR(lanes.shares.value().active, (2 * 32 + 198) / (200 * 32.0), 0.001);
  EXPECT_NEAR(lanes.shares.value().finished_early, 198 * 31 / (200 * 32.0), 0.001);
}

TEST(FoldedFunction, CalledOnceLeavesTheTimeAfterItToAllLanes) {
  const auto report = report_with({{"f"}}, {{0, start("k")},
                                            {10, call("k", "g"), 1},
                                            {20, ret("g"), 1},
                                            {10'000, call("k", "f"), 1},
                                            {10'000, exit_in("k")}});
  EXPECT_GT(report.kernels().at(0).lanes.shares.value().active, 0.99);
}

TEST(FoldedInlinedFunction, IsLeftOutBetweenItsCallerAndItsCallees) {
  const auto report = report_with({{"b", true}, {"a", false}}, {{0, start("k")},
                                                                {10, go_to("k", "a/b")},
                                                                {20, go_to("k", "a/b/c")},
                                                                {40, go_to("k", "a/b")},
                                                                {50, go_to("k", "b/c")},
                                                                {100, exit_in("k")}});
  EXPECT_EQ(node_at(report, "k/a").exclusive_warp_ns, 20U);
  EXPECT_EQ(node_at(report, "k/a/c").exclusive_warp_ns, 20U);
  EXPECT_EQ(node_at(report, "k/c").exclusive_warp_ns, 50U);
  EXPECT_TRUE(nodes_at(report, "k/a/b").empty());
  EXPECT_THAT(report.method(), Contains(HasSubstr("part of their callers: b.")));
}

}  // namespace
}  // namespace warpglass::test
