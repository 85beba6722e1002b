// The phases that are found in machine code, and where their probes stand.
#include <gmock/gmock.h>

#include "base/error.h"
#include "format/records.h"
#include "images/analysed.h"
#include "images/images.h"
#include "instrument/calls/rewriter.h"
#include "instrument/phases/stamps.h"
#include "support/tools.h"

namespace warpglass::instrument {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::IsSupersetOf;
using testing::Not;

class Phases : public testing::Test {
 protected:
  void SetUp() override { REQUIRE_TOOL("nvdisasm"); }

  void rewrite(const std::string& kernel) {
    options.selects_kernel = [&](const std::string& symbol) {
      return symbol.find(kernel) != std::string::npos;
    };
    result = rewrite_cubin(test::read_image("phases_90a.cubin"), options);
  }

  [[nodiscard]] std::string path_of(uint32_t frame) const {
    const InlinedFrame& own = result.sites.frames.at(frame);
    return own.parent == kNoFrame ? own.symbol : path_of(own.parent) + "/" + own.symbol;
  }

  // In the order of the code. A star marks the one that counts its loop's iterations.
  std::vector<std::string> phases_of(const std::string& kernel, const std::string& within = "") {
    rewrite(kernel);
    EXPECT_THAT(result.phase_losses, IsEmpty());
    std::vector<std::string> paths;
    for (const auto& [frame, phase] : result.sites.phases) {
      const std::string path = path_of(frame) + (phase.counts_iterations ? "*" : "");
      if (!is_group(phase.kind) && path.starts_with(within))
        paths.push_back(path.substr(within.size()));
    }
    return paths;
  }

  [[nodiscard]] const Phase& only(PhaseKind kind) const {
    const auto is_wanted = [&](const auto& each) { return each.second.kind == kind; };
    if (std::ranges::count_if(result.sites.phases, is_wanted) != 1) fail("there is not just one");
    return std::ranges::find_if(result.sites.phases, is_wanted)->second;
  }

  RewriteOptions options{
      .probes = ProbeKind::kQuick, .trace_phases = true, .read_flow = test::read_flow_apart};
  RewrittenCubin result;
};

TEST_F(Phases, OfAProducerAndItsConsumersAreNamedByWhatFollowsTheirWaits) {
  EXPECT_THAT(phases_of("product", "loop 1/loop 2/"),
              ElementsAre("wait for a free buffer*", "load"));
  EXPECT_THAT(phases_of("product", "loop 3/"),
              ElementsAre("prologue/compute*", "loop 4/wait for data", "loop 4/compute*",
                          "loop 4/multiply", "loop 4/wait for products", "epilogue/store"));
  EXPECT_EQ(only(PhaseKind::kMultiply).product_size, 64U * 256 * 64);
  EXPECT_EQ(only(PhaseKind::kMultiply).product_groups, 1U);
  EXPECT_THAT(only(PhaseKind::kAwaitBuffer).function, testing::HasSubstr("load_tile"));
  EXPECT_EQ(format::decode_module(encode(format::Module{result.sites, {1}})).sites, result.sites);
}

TEST_F(Phases, TellCopiesFromPlainLoads) {
  EXPECT_THAT(phases_of("copies_ahead"),
              ElementsAre("prologue/compute", "loop 1/load*", "loop 1/wait for copies",
                          "loop 1/wait at a barrier", "loop 1/multiply", "epilogue/store"));
  EXPECT_THAT(phases_of("loads_in_step", "loop 1/"),
              ElementsAre("load*", "wait for loads", "wait at a barrier", "multiply"));
  EXPECT_EQ(only(PhaseKind::kLoad).deeds, deed::kLoad);
}

TEST_F(Phases, KnowEachKindOfWait) {
  EXPECT_THAT(phases_of("other_waits"),
              IsSupersetOf({"wait for the previous kernel", "wait at a barrier", "wait for stores",
                            "wait for the cluster"}));
  EXPECT_THAT(result.sites.phases, testing::Contains(testing::Pair(
                                       testing::_, testing::Field(&Phase::ended_by, 1U << 3))));
  EXPECT_THAT(phases_of("library_barrier", "loop 1/"),
              ElementsAre("store*", "wait at an mbarrier"));
}

TEST_F(Phases, TakeTheirAuthorsNamesUpToTheNextOneOrTheirLoopsEnd) {
  EXPECT_THAT(
      phases_of("with_names"),
      ElementsAre("prologue/compute", "prologue/set-up: store", "loop 1/set-up: wait at a barrier*",
                  "loop 1/softmax: wait at a barrier", "epilogue/set-up: store", "epilogue/store"));
}

TEST_F(Phases, TakeNoNameThatHoldsOnlyForSomeThreads) {
  EXPECT_THAT(phases_of("guarded_name"), ElementsAre("store"));
}

TEST_F(Phases, HaveNoPrologueOrEpilogueAroundTheSmallLoopsOfOneStep) {
  EXPECT_THAT(phases_of("small_loops", "loop 1/"),
              testing::AllOf(IsSupersetOf({"loop 2/wait for loads", "loop 3/multiply*"}),
                             Each(Not(testing::HasSubstr("logue")))));
}

TEST_F(Phases, SetATilesEpilogueApartFromTheLoopThatBranchesToIt) {
  EXPECT_THAT(phases_of("flat_tiles", "loop 1/"),
              IsSupersetOf({"loop 2/load*", "loop 2/multiply", "epilogue/store*"}));
}

TEST_F(Phases, OfALoopThatMultipliesHaveStampsButForOneRecord) {
  phases_of("product");
  std::map<std::string, std::vector<std::string>> stamps;
  const auto name_of = [&](uint32_t site) {
    return path_of(result.sites.sites.at(site - 1).frame);
  };
  for (const auto& [site, stamped] : result.stamped_sites)
    std::ranges::transform(stamped, std::back_inserter(stamps[name_of(site)]), name_of);
  // The wait for data is entered at the loop's head, and where it asks again.
  const std::string wait = "loop 3/loop 4/wait for data";
  EXPECT_THAT(stamps["loop 3/loop 4/wait for products"],
              ElementsAre(wait, wait, "loop 3/loop 4/compute", "loop 3/loop 4/multiply"));
  EXPECT_THAT(stamps["loop 3/epilogue/store"], ElementsAre(wait));
  EXPECT_EQ(stamps.size(), 2U);
  // The wait for products follows the record's last store, and cannot await that itself.
  const binary::Cubin probed(result.image);
  size_t waits = 0;
  for (const binary::CodeSection& section : map_code(probed).sections) {
    for (const binary::Instruction each : section.instructions) {
      if (!each.is(binary::operation::kWarpgroup)) continue;
      ++waits;
      EXPECT_EQ(each.get(binary::field::kWaitMask), 0U);
    }
  }
  EXPECT_GT(waits, 0U);
}

TEST_F(Phases, KeepTheLoopOfStepsWhereTheLastStepStandsApart) {
  EXPECT_THAT(phases_of("peels_a_step", "loop 1/"),
              IsSupersetOf({"loop 2/load*", "loop 2/multiply", "epilogue/multiply"}));
}

TEST_F(Phases, CountAnIterationInEachCopyOfTheStep) {
  EXPECT_THAT(phases_of("copied_steps", "loop 1/loop 2/"),
              testing::AllOf(testing::Contains("multiply*").Times(2),
                             testing::Contains(testing::EndsWith("*")).Times(2)));
  EXPECT_THAT(phases_of("two_waits", "loop 1/loop 2/"),
              testing::Contains(testing::EndsWith("*")).Times(1));
}

TEST_F(Phases, HaveStampsThatAPartialWarpWrites) {
  rewrite("with_partial_warp");
  const auto is_partial = [&](const auto& each) {
    return path_of(result.sites.sites.at(each.first - 1).frame) == "loop 1/partial: compute";
  };
  EXPECT_TRUE(std::ranges::any_of(result.stamped_sites, is_partial));
}

// Loops share their registers.
TEST_F(Phases, HaveNoRecordThatWritesTheStampsOfTwoLoops) {
  rewrite("leaves_either_loop");
  std::set<uint32_t> all_loops;
  for (const auto& [site, stamped] : result.stamped_sites) {
    std::set<uint32_t> loops;
    for (const uint32_t stamp : stamped)
      loops.insert(result.sites.frames.at(result.sites.sites.at(stamp - 1).frame).parent);
    EXPECT_EQ(loops.size(), 1U);
    all_loops.merge(loops);
  }
  EXPECT_EQ(all_loops.size(), 2U);
}

// A record awaits its stamps' scoreboard, which must not hold up a load that runs ahead.
TEST_F(Phases, HaveStampsOnlyOnAScoreboardThatCountsNoLoad) {
  const test::Analysed code("phases_90a");
  const binary::CodeSection& kernel = code.section_of("loads_in_step");
  phases::KernelGraph graph(90, kernel, code.flow.at(kernel.index));
  const auto planned = plan_phases(graph, std::vector<bool>(graph.steps.size()));
  const auto load = *std::ranges::find(graph.steps, "LDG",
                                       [](const auto& step) { return step.operation->mnemonic(); });
  // The kernel's first instructions become loads that nothing awaits.
  const auto scoreboards_beside = [&](const std::vector<unsigned>& busy) {
    for (auto& step : graph.steps) step.bits.set(binary::field::kWaitMask, 0);
    for (size_t i = 0; i < busy.size(); ++i) {
      graph.steps[i].operation = load.operation;
      graph.steps[i].bits.set(binary::field::kWriteScoreboard, busy[i]);
    }
    std::set<unsigned> chosen;
    for (const auto& [step, stamps] :
         plan_stamps(graph, planned, {{{50}, {51}, {52}}, {}, [](uint32_t) { return 0; }})) {
      if (stamps.own) chosen.insert(stamps.own->scoreboard);
    }
    return chosen;
  };
  ASSERT_NE(load.bits.get(binary::field::kWriteScoreboard), 4U);
  EXPECT_THAT(scoreboards_beside({1, 2, 3, 5}), ElementsAre(4));
  EXPECT_THAT(scoreboards_beside({1, 2, 3, 5, 4}), IsEmpty());
}

TEST_F(Phases, HaveNoStampsWithPlainProbes) {
  options.probes = ProbeKind::kPlain;
  EXPECT_THAT(phases_of("product"), Not(IsEmpty()));
  EXPECT_THAT(result.stamped_sites, IsEmpty());
}

TEST_F(Phases, AreFoundInAKernelThatMayTrap) {
  EXPECT_THAT(phases_of("may_trap", "loop 1/"), testing::Contains("wait for loads"));
}

// With phases of its own, such a loop would fill the buffer as it spins.
TEST_F(Phases, HoldALoopThatPollsMemoryInOneWait) {
  EXPECT_THAT(phases_of("polls"),
              testing::AllOf(testing::Contains("wait for loads").Times(testing::Ge(2)),
                             Each(Not(testing::HasSubstr("loop")))));
}

TEST_F(Phases, HoldTheCallsThatTheyMake) {
  rewrite("calls_in_loop");
  const auto call = std::ranges::find(result.sites.sites, SiteKind::kCall, &Site::kind);
  ASSERT_NE(call, result.sites.sites.end());
  EXPECT_THAT(path_of(call->frame), testing::StartsWith("loop 1/"));
}

// This follows nvdisasm's blocks, and not the graph from which the phases were made.
TEST_F(Phases, HaveAProbeWhereverThreadsChangeBetweenThemAndNoneWhereAnMbarrierIsAskedAgain) {
  rewrite("");
  const test::Analysed code("phases_90a");
  size_t retries = 0;
  for (const binary::CodeSection& section : code.map.sections) {
    const std::string& symbol = code.map.functions[section.first_function].symbol;
    std::map<uint32_t, uint32_t> frame_at;
    for (const auto& [frame, phase] : result.sites.phases) {
      if (result.sites.frames[frame].function != section.first_function) continue;
      for (const auto& [first, last] : phase.code) {
        for (uint32_t at = first; at <= last; at += 16)
          ASSERT_TRUE(frame_at.emplace(at, frame).second);
      }
    }
    std::map<uint32_t, uint32_t> probes;
    for (const Site& site : result.sites.sites) {
      if (site.function == section.first_function && site.kind == SiteKind::kFrameChange)
        probes[site.offset] = site.frame;
    }
    std::map<uint32_t, uint32_t> needed{{0, frame_at.at(0)}};
    const binary::SectionFlow& flow = code.flow.at(section.index);
    for (const auto& [at, frame] : frame_at) {
      const binary::BasicBlock& block = flow.blocks[flow.block_at(at)];
      std::vector<uint32_t> next{at + 16};
      if (at + 16 == block.end) {
        next.clear();
        for (const uint32_t other : block.successors) next.push_back(flow.blocks[other].begin);
      }
      for (const uint32_t to : next) {
        if (flow.at(to).mnemonic() != "BPT" && frame_at.at(to) != frame)
          needed[to] = frame_at.at(to);
      }
      if (!flow.at(at).opcode().starts_with("SYNCS.PHASECHK")) continue;
      // A kernel may do other things before it waits for the answer.
      const bool is_in_wait = is_wait(result.sites.phases.at(frame).kind);
      EXPECT_TRUE(is_in_wait == (symbol != "asks_early") || symbol == "two_waits") << symbol;
      if (std::ranges::count(block.successors, flow.block_at(at)) == 0) continue;
      ++retries;
      EXPECT_FALSE(probes.contains(block.begin));
    }
    EXPECT_EQ(probes, needed) << symbol;
  }
  EXPECT_GE(retries, 2U);
}

// Otherwise the wait for that answer would count to the phase before the probe.
TEST_F(Phases, HaveProbesThatDoNotAwaitTheAnswerOfAnMbarrier) {
  rewrite("asks_early");
  const binary::Cubin probed(result.image);
  const binary::Section& section =
      probed.elf().section(probed.elf().find_section(".text.asks_early"));
  const auto bits = section.entries<binary::Instruction>();
  const std::vector<std::string> code = test::disassemble(section.data, 90);
  const auto find = [&](size_t from, const char* text) {
    while (code.at(from).find(text) == std::string::npos) ++from;
    return from;
  };
  const size_t question = find(0, "PHASECHK");
  const size_t timer = find(question, "GLOBALTIMER");
  ASSERT_LT(timer, find(question, "BAR.SYNC"));
  const uint64_t answer = 1U << bits[question].get(binary::field::kWriteScoreboard);
  ASSERT_NE(answer & binary::kAllScoreboards, 0U);
  for (size_t at = question + 1; at <= timer; ++at)
    EXPECT_EQ(bits[at].get(binary::field::kWaitMask) & answer, 0U) << code[at];
}

TEST_F(Phases, AreALossWhereNvdisasmFails) {
  options.read_flow = [](ByteView, const std::vector<uint32_t>&) -> binary::ModuleFlow {
    fail("no nvdisasm");
  };
  rewrite("product");
  EXPECT_THAT(result.phase_losses,
              ElementsAre(testing::Field(&SkippedKernel::reason, "no nvdisasm")));
  EXPECT_THAT(result.sites.phases, IsEmpty());
}

}  // namespace
}  // namespace warpglass::instrument
