// What a report says of how much tracing has changed the times.
#include <gmock/gmock.h>

#include "analysis/calls/profile_builder.h"
#include "analysis/calls/untraced_time.h"
#include "base/process.h"
#include "format/chunk_file.h"

namespace warpglass::test {
namespace {

using testing::HasSubstr;

std::string report_text(const ScratchFolder& folder) {
  return run_captured({{WARPGLASS_PROGRAM, "report", folder.path()}}).out;
}

TEST(Distortion, AFunctionThatIsMostlyProbeIsMarked) {
  ProfileBuilder builder;
  builder.context.probe_cost_ns = {300};
  builder.launch_warp(
      {{0, start("k")}, {5300, call("k", "f")}, {5700, ret("f")}, {9000, exit_in("k")}});
  const ScratchFolder folder;
  builder.write(folder / "1.wgc");
  const analysis::Report report(folder.path());
  EXPECT_EQ(function_named(report, "f").exclusive_warp_ns, 100U);
  EXPECT_EQ(function_named(report, "f").probe_ns, 300U);
  EXPECT_EQ(function_named(report, "k").probe_ns, 600U);
  EXPECT_THAT(report_text(folder), testing::AllOf(HasSubstr(" ~1.2% "), HasSubstr(" 98.8% ")));
}

TEST(Distortion, TheUntracedTimeIsThatOfAsManyLaunches) {
  const std::filesystem::path traced = EXAMPLE_RECORDING;
  const auto ranks = format::list_chunk_files(traced.parent_path() / "transport-ranks.wgp");
  const ScratchFolder folder;
  copy(traced, folder.path());
  const auto untraced = [&] {
    const analysis::Report report(folder.path());
    return analysis::untraced_ns(report, report.kernels().at(0));
  };
  EXPECT_EQ(untraced(), std::nullopt);
  copy(ranks.at(0), folder.path());
  EXPECT_THAT(untraced(),
              testing::Optional(testing::AllOf(testing::Gt(300'000), testing::Lt(826'000))));
  EXPECT_THAT(report_text(folder), HasSubstr("x its untraced time of"));
  copy(ranks.at(1), folder.path());
  EXPECT_EQ(untraced(), std::nullopt);
}

}  // namespace
}  // namespace warpglass::test
