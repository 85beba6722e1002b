// The transport example as it was recorded on a GPU.
#include <gmock/gmock.h>

#include <map>

#include "analysis/calls/profile_builder.h"
#include "profile/calls/replay.h"

namespace warpglass::test {
namespace {

// The program's own tallies, which it checks against a run on the host.
constexpr uint64_t kParticles = 32'768;
constexpr uint64_t kFacetCrossings = 171'901;
constexpr uint64_t kMaterialChanges = 35'418;
constexpr uint64_t kCollisions = 99'600;
constexpr uint64_t kAtCensus = 12'846;
constexpr uint64_t kAbsorbed = 11'845;

const analysis::Report& example() {
  static const analysis::Report report(EXAMPLE_RECORDING);
  return report;
}

uint64_t calls_of(const std::string& name, const analysis::Report& report = example()) {
  for (const analysis::FunctionRow& row : report.kernels().at(0).functions) {
    if (row.function->name.starts_with("transport::" + name + "(")) return row.calls;
  }
  return 0;
}

TEST(ExampleRecording, OpensWholeWithTheCallsThatTheTalliesImply) {
  EXPECT_THAT(example().losses(), testing::IsEmpty());
  EXPECT_EQ(calls_of("track_particles"), kParticles);
  EXPECT_EQ(calls_of("cross_facet"), kFacetCrossings);
  EXPECT_EQ(calls_of("collide"), kCollisions);
  EXPECT_EQ(calls_of("fly_to_next_event"), kFacetCrossings + kCollisions + kAtCensus);
  EXPECT_EQ(calls_of("total_cross_section"),
            kParticles + kMaterialChanges + kCollisions - kAbsorbed);
}

// On an H200, with 2,000 particles and four functions folded. The numbers are its tallies.
TEST(LightRecording, HasTheCallsOfFoldedFunctionsThatTheTalliesImply) {
  const analysis::Report report(PROJECT_FOLDER "/tests/analysis/calls/light.wgp");
  EXPECT_THAT(report.losses(), testing::IsEmpty());
  EXPECT_EQ(calls_of("collide", report), 6'195);
  EXPECT_EQ(calls_of("nearest_facet", report), 10'789 + 6'195 + 768);
  EXPECT_EQ(calls_of("sample_direction", report), 2'000 + 6'195 - 732);
  EXPECT_EQ(std::ranges::count_if(report.kernels().at(0).functions,
                                  [](const auto& row) { return row.function->folded; }),
            4);
}

TEST(ExampleRecording, KeepsCallSitesApartByTheirLines) {
  std::map<std::string, uint64_t> calls_by_place;
  for (const analysis::TreeRow& node : example().kernels().at(0).tree) {
    if (!node.function->name.starts_with("transport::total_cross_section(")) continue;
    const std::filesystem::path file = node.call_site->source.file;
    calls_by_place[file.filename()] += node.calls;
  }
  EXPECT_EQ(calls_by_place,
            (std::map<std::string, uint64_t>{{"collision.cu", kCollisions - kAbsorbed},
                                             {"mesh.cu", kMaterialChanges},
                                             {"tracking.cu", kParticles}}));
}

TEST(ExampleRecording, ShowsBothImbalancesAndTheLateWave) {
  std::map<std::string_view, std::string> findings;
  for (const analysis::Finding& finding : example().findings())
    findings[finding.kind] = finding.text;
  EXPECT_THAT(findings["finished_early"], testing::HasSubstr("imbalance between tasks"));
  EXPECT_THAT(findings["path_wait"], testing::HasSubstr("The long case is transport::collide"));
  // Three blocks fit on each of 132 SMs, and there are 512.
  EXPECT_THAT(findings["late_wave"], testing::HasSubstr("only 116 blocks, against 396"));
}

// With the same 64 threads in a block, the regrouped kernel was 1.31 times as fast on the GPU of
// this recording. Its steps are too short for regrouping to add much to compaction.
TEST(ExampleRecording, GivesAnEstimateNearTheMeasuredGain) {
  const analysis::BalanceAdvice& advice = example().kernels().at(0).balance;
  EXPECT_EQ(advice.cure, analysis::Cure::kCompaction);
  EXPECT_THAT(std::string(advice.long_case), testing::StartsWith("transport::collide("));
  // Of the part above 1, so that an estimate of no gain cannot pass.
  EXPECT_NEAR(advice.regrouping.value_or(0) - 1, 0.31, 0.15);
  EXPECT_NEAR(advice.compaction.value_or(0), advice.regrouping.value_or(0), 0.07);
}

// The tracer has followed tasks from thread to thread, and lost no call.
TEST(ExampleRecording, OfTheBalancedVariantHasTheSameCallsAndNoAdvice) {
  const analysis::Report report(
      std::filesystem::path(EXAMPLE_RECORDING).replace_filename("transport-balanced.wgp"));
  EXPECT_THAT(report.losses(), testing::IsEmpty());
  for (const char* name : {"give_birth", "fly_to_next_event", "cross_facet", "collide"}) {
    EXPECT_EQ(calls_of(name, report), calls_of(name)) << name;
  }
  EXPECT_TRUE(report.kernels().at(0).balance.uses_library);
  EXPECT_EQ(report.kernels().at(0).balance.cure, analysis::Cure::kNone);
}

// 1,000 particles, in a build with every function inlined, whose warps batched their records.
TEST(ExampleRecording, OfTheInlinedBuildEntersItsFunctionsAsOftenAsTheTalliesImply) {
  const analysis::Report report(
      std::filesystem::path(EXAMPLE_RECORDING).replace_filename("transport-inlined.wgp"));
  EXPECT_THAT(report.losses(), testing::IsEmpty());
  EXPECT_EQ(calls_of("give_birth", report), 1000U);
  EXPECT_EQ(calls_of("cross_facet", report), 5490U);
  EXPECT_EQ(calls_of("collide", report), 3102U);
  EXPECT_EQ(calls_of("fly_to_next_event", report), 5490U + 3102 + 381);
  EXPECT_THAT(report.method(), testing::Contains(testing::HasSubstr("batch their records")));
}

TEST(ExampleRecording, HasATimelineForEachThreadThatAddsUpToTheTree) {
  struct Timelines : profile::ThreadObserver {
    void on_context_change(const profile::WarpPlace& warp, profile::LaneMask lanes,
                           uint64_t time_ns, const profile::CallTree& /*tree*/,
                           profile::NodeId /*node*/) override {
      profile::for_each_lane(lanes, [&](uint32_t lane) {
        uint64_t& latest = latest_ns.at(warp.block * 64 + warp.warp * 32 + lane);
        steps_back += time_ns < latest ? 1 : 0;
        latest = time_ns;
      });
    }
    void on_thread_end(const profile::WarpPlace& /*warp*/, uint32_t /*lane*/,
                       const profile::ThreadTotals& totals) override {
      exited += totals.exited ? 1 : 0;
      total_ns += totals.end_ns - totals.start_ns;
    }
    std::vector<uint64_t> latest_ns = std::vector<uint64_t>(kParticles);
    uint64_t steps_back = 0, exited = 0, total_ns = 0;
  } timelines;
  profile::replay(example().profile, &timelines);
  EXPECT_EQ(timelines.steps_back, 0);
  EXPECT_EQ(timelines.exited, kParticles);
  EXPECT_EQ(timelines.total_ns, example().kernels().at(0).tree.at(0).inclusive_ns);
}

}  // namespace
}  // namespace warpglass::test
