// Phases that were recorded on an H100: the example with two stages, and a small Triton attention.
#include <gmock/gmock.h>

#include "analysis/advice/advice.h"
#include "analysis/phases/phase_report.h"
#include "base/process.h"

namespace warpglass::test {
namespace {

using testing::Contains, testing::HasSubstr, testing::Not;

std::string attention(int stages) {
  return PROJECT_FOLDER "/tests/analysis/calls/attention-stages-" + std::to_string(stages) + ".wgp";
}

std::vector<std::string> advice_of(const analysis::Report& report) {
  std::vector<std::string> kinds;
  for (const analysis::Change& change : report.part<analysis::Advice>().changes)
    kinds.emplace_back(change.kind);
  return kinds;
}

TEST(RecordedPhases, HaveEachStepOfTheExampleOnceInEachPhaseAndShowItStarved) {
  const analysis::Report report(PROJECT_FOLDER "/examples/recordings/pipeline.wgp");
  constexpr uint64_t kSteps = uint64_t{32} * 16 * 64;  // tiles, and the steps of each
  std::map<std::string, uint64_t> entries;
  std::map<std::string, std::string> enders;
  for (const analysis::Role& role : report.part<analysis::PhaseReport>().kernels.at(0).roles) {
    for (const analysis::PhaseRow& row : role.phases) {
      entries[row.path] += row.sum.entries;
      enders[row.path] = row.ended_by;
    }
  }
  for (const std::string phase : {"compute", "multiply", "wait for products"})
    EXPECT_EQ(entries["loop 3 / loop 4 / " + phase], 8 * kSteps) << phase;
  EXPECT_EQ(entries["loop 1 / loop 2 / load"], kSteps);
  EXPECT_EQ(enders["loop 3 / loop 4 / wait for data"], "loads");
  EXPECT_EQ(enders["loop 1 / loop 2 / wait for a free buffer"], "multiplies");
  EXPECT_THAT(advice_of(report), testing::ElementsAre("pipeline_starved"));
}

TEST(RecordedPhases, TellOnlyTheAttentionWithOneStageToPipeline) {
  EXPECT_THAT(advice_of(analysis::Report(attention(1))), Contains("pipeline_missing"));
  EXPECT_THAT(advice_of(analysis::Report(attention(3))), Not(Contains("pipeline_missing")));
}

// With one stage, that kernel uses the registers that quick probes need.
TEST(RecordedPhases, SayWhereTheProbesWereSlow) {
  const auto text = [](int stages) {
    return run_captured({{WARPGLASS_PROGRAM, "report", attention(stages)}}).out;
  };
  EXPECT_THAT(text(1), HasSubstr("slower kind of probe"));
  EXPECT_THAT(text(3), Not(HasSubstr("slower kind of probe")));
}

}  // namespace
}  // namespace warpglass::test
