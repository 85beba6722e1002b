// These kernels wait on the GPU's own clock, so their durations do not depend on its speed.
#include <gtest/gtest.h>

#include "gpu/expectations.h"

namespace warpglass::test {
namespace {

constexpr double kMillisecond = 1e6;

double inclusive_ns(const Recording& recording, const std::string& path) {
  double total = 0;
  for (const Report::Node& node : recording.report().nodes_at(path)) total += node.inclusive_ns;
  return total;
}

// Other programs on the GPU can lengthen a pause, but never shorten it.
void expect_pause(const char* name, double measured_ns, double pause_ns) {
  EXPECT_GT(measured_ns, pause_ns - kMillisecond) << name;
  EXPECT_LT(measured_ns, pause_ns + 500 * kMillisecond) << name;
}

TEST(Durations, OutlastTheWrapOfTheClocksLowWord) {
  const Recording recording({test_program("waiting"), "long_running"});
  expect_exact_trace(recording);
  const double long_ns = recording.printed("long pause") * kMillisecond;
  const double short_ns = recording.printed("short pause") * kMillisecond;
  expect_pause("long", inclusive_ns(recording, "long_running/long_pause"), long_ns);
  expect_pause("short", inclusive_ns(recording, "long_running/short_pause"), short_ns);
  expect_pause("kernel", inclusive_ns(recording, "long_running"), long_ns + short_ns);
  expect_pause("launch", recording.report().launches.at(0).duration_ns, long_ns + short_ns);
}

// One thread exits inside `exit_if`, and then its neighbour pauses.
TEST(Durations, EndWhenAThreadExitsInsideACallee) {
  const Recording recording({test_program("waiting"), "exit_before_pause"});
  expect_exact_trace(recording);
  EXPECT_LT(inclusive_ns(recording, "exit_before_pause/exit_if"),
            inclusive_ns(recording, "exit_before_pause/long_pause") / 2);
}

}  // namespace
}  // namespace warpglass::test
