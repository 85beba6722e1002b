// Roles, waits and findings. The phases are those of real kernels, and the times are made up.
#include <gmock/gmock.h>

#include "analysis/advice/advice.h"
#include "analysis/calls/profile_builder.h"
#include "analysis/phases/launch_phases.h"
#include "analysis/phases/phase_report.h"
#include "base/error.h"
#include "base/process.h"
#include "images/analysed.h"
#include "images/images.h"
#include "instrument/calls/rewriter.h"
#include "support/tools.h"

namespace warpglass::test {
namespace {

using analysis::PhaseReport;
using analysis::PhaseRow;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class PhaseTimes : public testing::Test {
 protected:
  void SetUp() override { REQUIRE_TOOL("nvdisasm"); }

  void load(const std::string& kernel) {
    builder = {};
    builder.context.quick_cost_ns = 30;
    builder.module.sites =
        instrument::rewrite_cubin(read_image("phases_90a.cubin"),
                                  {.selects_kernel =
                                       [&](const std::string& symbol) {
                                         return symbol.find(kernel) != std::string::npos;
                                       },
                                   .probes = instrument::ProbeKind::kQuick,
                                   .trace_phases = true,
                                   .read_flow = read_flow_apart})
            .sites;
    symbol = table().functions[table().sites[0].function].symbol;
  }

  SiteTable& table() { return builder.module.sites; }

  // The site at which the phase with that path starts.
  Where enter(const std::string& path) {
    for (int index = 0; std::cmp_less(index, table().sites.size()); ++index) {
      std::string own;
      for (uint32_t frame = table().sites[index].frame; frame != kNoFrame;
           frame = table().frames[frame].parent) {
        own.insert(0, "/" + table().frames[frame].symbol);
      }
      if (own == "/" + path) return {.index = index};
    }
    fail("no phase is at {}", path);
  }

  struct Pipeline {
    uint64_t stages = 4;
    uint64_t producer_ns = 0;
    uint64_t consumer_ns = 0;
    uint64_t epilogue_ns = 0;
  };
  static constexpr uint64_t kTiles = 3;
  static constexpr uint64_t kSteps = 40;

  // Plays the example with one warp in each role. A copy takes 800 ns, and a product 500.
  const analysis::Report& play(const Pipeline& pipeline) {
    load("product");
    builder.launch(symbol, 1, 64);
    std::vector<Step> producer{{0, start(symbol)}};
    std::vector<Step> consumer = producer;
    uint64_t producer_at = 0;
    uint64_t consumer_at = 0;
    const auto produce = [&](const std::string& phase, uint64_t until) {
      producer.push_back({std::exchange(producer_at, until), enter("loop 1/" + phase), 1});
    };
    const auto consume = [&](const std::string& phase, uint64_t until) {
      consumer.push_back({std::exchange(consumer_at, until), enter("loop 3/" + phase)});
    };
    std::vector<uint64_t> freed(pipeline.stages);
    for (uint64_t step = 0; step < kTiles * kSteps; ++step) {
      if (step % kSteps == 0) produce("prologue/compute", producer_at);
      produce("loop 2/wait for a free buffer", std::max(producer_at, freed[step]) + 30);
      produce("loop 2/load", producer_at + pipeline.producer_ns + 50);
      if (step % kSteps == 0) consume("prologue/compute", consumer_at);
      consume("loop 4/wait for data", std::max(consumer_at, producer_at + 800) + 30);
      consume("loop 4/compute", consumer_at + pipeline.consumer_ns);
      consume("loop 4/multiply", consumer_at + 100);
      consume("loop 4/wait for products", consumer_at + 400);
      freed.push_back(consumer_at);
      if ((step + 1) % kSteps == 0) consume("epilogue/store", consumer_at + pipeline.epilogue_ns);
    }
    producer.push_back({producer_at, exit_in(symbol)});
    consumer.push_back({consumer_at, exit_in(symbol)});
    builder.warp(consumer, 0, 0, 0);
    builder.warp(producer, 0, 0, 1);
    return read();
  }

  // Each of these warps goes ten times through the phases of loop 1, for so long each.
  using Iteration = std::vector<std::pair<std::string, uint64_t>>;
  const analysis::Report& repeat(const std::vector<Iteration>& warps) {
    builder.launch(symbol, 1, 32 * warps.size());
    for (uint32_t warp = 0; warp < warps.size(); ++warp) {
      std::vector<Step> steps{{0, start(symbol)}};
      uint64_t now = 0;
      for (int round = 0; round < 10; ++round) {
        for (const auto& [phase, ns] : warps[warp])
          steps.push_back({std::exchange(now, now + ns), enter("loop 1/" + phase)});
      }
      steps.push_back({now, exit_in(symbol)});
      builder.warp(steps, 0, 0, warp);
    }
    return read();
  }

  const analysis::Report& read() {
    const ScratchFolder& folder = lasting_folder();
    builder.write(folder / "1.wgc");
    return report.emplace(folder.path());
  }

  [[nodiscard]] const analysis::Role& role(const std::string& name) const {
    const auto& roles = report->part<PhaseReport>().kernels.at(0).roles;
    return roles.at(std::ranges::find(roles, name, &analysis::Role::name) - roles.begin());
  }

  [[nodiscard]] const PhaseRow& phase(const std::string& role_name, const std::string& end) const {
    const std::vector<PhaseRow>& rows = role(role_name).phases;
    return rows.at(
        std::ranges::find_if(rows, [&](const PhaseRow& row) { return row.path.ends_with(end); }) -
        rows.begin());
  }

  [[nodiscard]] std::vector<std::string_view> findings() const {
    std::vector<std::string_view> kinds;
    for (const analysis::Finding& finding : report->findings()) kinds.push_back(finding.kind);
    return kinds;
  }

  ProfileBuilder builder;
  std::string symbol;
  std::optional<analysis::Report> report;
};

TEST_F(PhaseTimes, ShowAFullPipelineAndWhoWaitsForWhom) {
  play({});
  EXPECT_THAT(findings(), ElementsAre("pipeline_full"));
  EXPECT_THAT(report->part<analysis::Advice>().changes, IsEmpty());
  EXPECT_EQ(phase("loads", "wait for a free buffer").ended_by, "multiplies");
  EXPECT_EQ(phase("multiplies", "wait for data").ended_by, "loads");
  // The probes' cost stays in, so the times are exactly those that were played.
  EXPECT_EQ(phase("multiplies", "wait for products").sum.warp_ns, 400 * kTiles * kSteps);
  EXPECT_EQ(phase("multiplies", "multiply").sum.running_ns, 500 * kTiles * kSteps);
  for (const char* name : {"loads", "multiplies"}) {
    const std::vector<analysis::LoopRow>& loops = role(name).loops;
    ASSERT_EQ(loops.size(), 2U);
    EXPECT_EQ(loops[0].iterations->entries, kTiles);
    EXPECT_EQ(loops[1].iterations->entries, kTiles * kSteps);
  }
}

TEST_F(PhaseTimes, FindEachPlantedDelayInItsRoleAndPhase) {
  const auto mean_ns = [](const PhaseRow& row) { return row.sum.warp_ns / row.sum.entries; };
  play({.producer_ns = 1000});
  EXPECT_EQ(mean_ns(phase("loads", "load")), 1050U);
  EXPECT_THAT(findings(), ElementsAre("pipeline_starved"));
  EXPECT_THAT(report->findings()[0].text, HasSubstr("less other work in the warps that load"));
  play({.consumer_ns = 300});
  EXPECT_EQ(mean_ns(phase("multiplies", "loop 4 / compute")), 300U);
  EXPECT_THAT(findings(), ElementsAre("pipeline_without_overlap"));
  play({.epilogue_ns = 9000});
  EXPECT_EQ(mean_ns(phase("multiplies", "epilogue / store")), 9000U);
  EXPECT_THAT(findings(), ElementsAre("pipeline_idle_in_epilogue"));
}

TEST_F(PhaseTimes, BoundTheGainOfEachCure) {
  const auto duration = [&](const Pipeline& pipeline) {
    return static_cast<double>(play(pipeline).kernels().at(0).totals->duration_ns);
  };
  const double cured_ns = duration({});
  for (const Pipeline& flawed : {Pipeline{1}, Pipeline{4, 1000}, Pipeline{4, 0, 300}}) {
    const double gain = duration(flawed) / cured_ns;
    const double told = report->part<analysis::Advice>().changes.at(0).gain.value();
    EXPECT_NEAR(told, gain, 0.1 * gain);
  }
  play({1});
  EXPECT_THAT(report->findings().at(0).text, HasSubstr("so try more stages"));
}

TEST_F(PhaseTimes, AdviseToPipelineOnlyWhereWarpsLoadTheirOwnOperands) {
  load("loads_in_step");
  repeat({{{"load", 50}, {"wait for loads", 600}, {"wait at a barrier", 30}, {"multiply", 300}}});
  EXPECT_THAT(findings(), ElementsAre("pipeline_missing"));
  load("copies_ahead");
  repeat({{{"load", 150}, {"wait for copies", 30}, {"wait at a barrier", 30}, {"multiply", 600}}});
  EXPECT_THAT(findings(), IsEmpty());
  EXPECT_EQ(role("loads and multiplies").warps, 1U);
}

TEST_F(PhaseTimes, AdviseToPipelineWhereTheLoadsHaveALoopOfTheirOwn) {
  load("small_loops");
  repeat({{{"loop 2/wait for loads", 600}, {"loop 3/multiply", 300}}});
  EXPECT_THAT(findings(), ElementsAre("pipeline_missing"));
}

TEST_F(PhaseTimes, CallNothingExposedWhereSomeBlocksWereNotTraced) {
  load("loads_in_step");
  builder.process.selection.sample_blocks = 2;
  repeat({{{"wait for loads", 600}, {"multiply", 400}}});
  EXPECT_EQ(phase("multiplies", "wait for loads").share, 0.6);
  EXPECT_EQ(phase("multiplies", "wait for loads").exposed_share, std::nullopt);
  EXPECT_THAT(findings(), IsEmpty());
}

TEST(WarpSamples, KeepTheEarliestStaysWhicheverComeLast) {
  analysis::WarpSample sample;
  sample.kept_stays = 10;
  sample.warps = {{}, {}};
  for (uint64_t ns = 0; ns < 3000; ns += 100) sample.add({ns, ns + 100});
  sample.add({.start_ns = 1, .end_ns = 2, .warp = 1});
  analysis::KernelPhaseSums sums{{{.multiplies = true}}};
  sample.add_exposure(sums);
  EXPECT_EQ(sums.sampled_ns, 1000U);
}

// The producer starts another copy before each one lands, so the last one is not the one that is
// awaited.
TEST_F(PhaseTimes, LeadAnArrowToEachWaitFromItsOwnCopy) {
  play({.producer_ns = 600});
  const analysis::LaunchPhases phases(*report, report->trace().launches.at(0).extent(), {0});
  EXPECT_EQ(phases.role_of(0, 0), "multiplies");
  EXPECT_EQ(phases.role_of(0, 1), "loads");
  EXPECT_EQ(phases.role_of(1, 0), "");
  ASSERT_EQ(phases.handoffs().size(), kTiles * kSteps);
  for (const analysis::Handoff& each : phases.handoffs()) {
    EXPECT_EQ(std::pair(each.from_warp, each.to_warp), std::pair(1U, 0U));
    EXPECT_EQ(each.resume_ns - each.arrival_ns, 800U + 30);
  }
}

TEST_F(PhaseTimes, LeadAnArrowFromTheLastWarpToReachABarrier) {
  load("loads_in_step");
  repeat({{{"load", 100}, {"wait at a barrier", 820}},
          {{"load", 900}, {"wait at a barrier", 20}},
          {{"load", 500}, {"wait at a barrier", 420}}});
  const analysis::LaunchPhases phases(*report, report->trace().launches.at(0).extent(), {0});
  ASSERT_EQ(phases.handoffs().size(), 2 * 10U);
  for (const analysis::Handoff& each : phases.handoffs()) {
    EXPECT_EQ(each.from_warp, 1U);
    EXPECT_EQ(each.arrival_ns % 920, 900U);
    EXPECT_EQ(each.resume_ns, each.arrival_ns + 20);
  }
}

TEST_F(PhaseTimes, LeadAnArrowFromAWarpThatArrivesInPassingAndNotFromOneThatWaitsToo) {
  load("takes_turns");
  repeat({{{"compute", 300}, {"wait at a barrier", 700}},
          {{"compute", 400}, {"wait at a barrier", 600}},
          {{"compute", 1000}, {"wait at a barrier", 0}}});
  const analysis::LaunchPhases phases(*report, report->trace().launches.at(0).extent(), {0});
  ASSERT_EQ(phases.handoffs().size(), 2 * 10U);
  for (const analysis::Handoff& each : phases.handoffs()) EXPECT_EQ(each.from_warp, 2U);
}

TEST_F(PhaseTimes, DoNotCallAWaitExposedWhileAnotherWarpMultiplies) {
  load("loads_in_step");
  repeat(
      {{{"wait for loads", 500}, {"multiply", 500}}, {{"multiply", 500}, {"wait for loads", 500}}});
  EXPECT_EQ(phase("multiplies", "wait for loads").share, 0.5);
  EXPECT_EQ(phase("multiplies", "wait for loads").exposed_share, 0);
  EXPECT_THAT(findings(), IsEmpty());
}

// As in attention, where the wait for one product also covers the one before it.
TEST_F(PhaseTimes, GiveProductsThatOneWaitCoversTheirSharesOfItsTime) {
  const auto shares_with = [&](uint32_t left_running) {
    load("loads_in_step");
    const auto facts = [&](const char* path) -> Phase& {
      return table().phases.at(table().sites[enter(path).index].frame);
    };
    facts("loop 1/load") = {.kind = PhaseKind::kMultiply, .product_size = 100, .product_groups = 1};
    facts("loop 1/multiply").product_size = 300;
    facts("loop 1/multiply").product_groups = 1;
    facts("loop 1/wait for loads") = {.kind = PhaseKind::kAwaitProducts,
                                      .product_groups = left_running};
    repeat({{{"load", 50}, {"multiply", 50}, {"wait for loads", 700}}});
    return std::pair(phase("multiplies", "load").sum.running_ns,
                     phase("multiplies", "multiply").sum.running_ns);
  };
  EXPECT_EQ(shares_with(0), std::pair(uint64_t{2000}, uint64_t{6000}));
  // The first wait covers only the small product, and none covers the last large one.
  EXPECT_EQ(shares_with(1), std::pair(uint64_t{800 + 9 * 200}, uint64_t{9} * 600));
}

TEST_F(PhaseTimes, ExplainIdleSmsByUnevenTiles) {
  load("product");
  builder.context.sm_count = 2;
  builder.launch(symbol, 2, 32);
  for (const uint32_t block : {0, 1}) {
    std::vector<Step> steps{{0, start(symbol)}};
    uint64_t now = 0;
    for (uint32_t tile = 0; tile <= block; ++tile, now += 50'000) {
      steps.push_back({now, enter("loop 3/prologue/compute")});
      steps.push_back({now, enter("loop 3/loop 4/multiply")});
    }
    steps.push_back({now, exit_in(symbol)});
    builder.warp(steps, block, block);
  }
  read();
  ASSERT_THAT(findings(), ElementsAre(analysis::kUnevenTiles));
  EXPECT_THAT(report->findings()[0].text,
              HasSubstr("25% of the time, and a block has 1 to 2 tiles"));
}

TEST_F(PhaseTimes, GiveNoAdviceWhereWarpsWaitedForTheBuffer) {
  load("loads_in_step");
  builder.launch_warp({{0, start(symbol)},
                       {0, enter("loop 1/wait for loads")},
                       {100, buffer_wait()},
                       {90'000, enter("loop 1/multiply")},
                       {91'000, exit_in(symbol)}});
  read();
  EXPECT_THAT(findings(), IsEmpty());
  EXPECT_EQ(report->trace().losses.buffer_wait_ns, 89'900U);
}

TEST_F(PhaseTimes, StandInTheTextAndTheTables) {
  play({.producer_ns = 1000});
  const std::string path = report->profile.path;
  const std::string text = run_captured({{WARPGLASS_PROGRAM, "report", path}}).out;
  EXPECT_THAT(text, HasSubstr("loop 3 / loop 4 / wait for data (by 'loads')"));
  EXPECT_THAT(text, HasSubstr("A warp runs 120 iterations of loop 1 / loop 2"));
  EXPECT_THAT(text, testing::Not(HasSubstr("Call tree")));
  const Captured csv = run_captured(
      {{WARPGLASS_PROGRAM, "export", path, "--format", "csv", "--table", "phases", "-o", "-"}});
  EXPECT_THAT(csv.out, testing::StartsWith("kernel,role,phase,share,")) << csv.err;
  EXPECT_THAT(csv.out, HasSubstr(",loads,loop 1 / loop 2 / load,0.97"));
}

TEST(PhaseRecords, AreRefusedOutsideAFrameOrWithinAFunction) {
  format::Module module{{.functions = {{"kernel"}}, .frames = {{}, {.parent = 0}}}};
  for (const uint32_t frame : {1, 2}) {
    module.sites.phases = {{frame, {}}};
    EXPECT_THROW(format::decode_module(encode(module)), Error);
  }
  module.sites.phases = {{0, {}}, {1, {}}};
  EXPECT_EQ(format::decode_module(encode(module)).sites, module.sites);
}

}  // namespace
}  // namespace warpglass::test
