// The programs print their registers and resident blocks, so equal output proves equal occupancy.
#include <gtest/gtest.h>

#include "gpu/expectations.h"

namespace warpglass::test {
namespace {

TEST(Occupancy, IsKeptWith255Registers) {
  const Recording recording({test_program("occupancy"), "most_registers"});
  expect_exact_trace(recording);
  EXPECT_EQ(recording.printed("registers"), 255U);
}

TEST(Occupancy, IsKeptWithLaunchBounds) {
  expect_exact_trace(Recording({test_program("occupancy"), "two_full_blocks", "one_full_block"}));
}

TEST(Occupancy, IsKeptForACooperativeLaunchThatJustFits) {
  expect_exact_trace(Recording({test_program("occupancy"), "cooperative"}));
}

TEST(Occupancy, IsKeptForClusters) {
  expect_exact_trace(Recording({test_program("occupancy"), "clusters"}));
}

// One copy of the callee has no symbol, so its calls are summed whatever their name.
TEST(Occupancy, IsKeptWithSetmaxnreg) {
  const Recording recording({test_program("register_trade")});
  expect_complete(recording.report());
  const CallCounts expected = expected_launches(recording).at(0).calls_by_path;
  CallCounts traced;
  for (const auto& [path, calls] : recording.report().calls_by_path()) {
    const bool is_leaf = path.find('/') != std::string::npos && path.find('/') == path.rfind('/');
    traced[is_leaf ? "register_trade/mix" : path] += calls;
  }
  EXPECT_EQ(traced, expected);
}

}  // namespace
}  // namespace warpglass::test
