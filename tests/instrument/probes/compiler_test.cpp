#include <gmock/gmock.h>

#include <random>
#include <set>

#include "base/error.h"
#include "base/files.h"
#include "instrument/probes/packed_probes.h"
#include "instrument/probes/puzzle_answers.h"
#include "instrument/probes/simulated_warp.h"
#include "record/probe_sources.h"
#include "support/scratch_folder.h"
#include "support/tools.h"

namespace warpglass::test {
namespace {

namespace where = instrument::where;
using testing::ElementsAre;
using testing::HasSubstr;

instrument::ProbeFile compiled_probe(const std::string& request) {
  return instrument::unpack_probes(record::compile_probes({request})).at(0);
}

TEST(ProbeCompiler, ComputesWhatTheHostDoes) {
  REQUIRE_TOOL("nvdisasm");
  const auto file = compiled_probe(PROBE_TESTS "/probes/puzzles.cu");
  SimulatedWarp warp(file);
  for (const uint32_t place : {where::kKernelEntry, where::kGlobalStore, where::kKernelExit})
    warp.run(place, {});
  for (const auto& [figure, unused] : puzzle_answers(0, 0)) {
    const auto records = warp.records(figure);
    EXPECT_EQ(records.size(), figure == "together" ? 11 : 32) << figure;
    for (const std::vector<uint64_t>& record : records) {
      EXPECT_EQ(std::vector(record.begin() + 1, record.end()),
                puzzle_answers(0, record[0]).at(figure))
          << figure << " of thread " << record[0];
    }
  }
  EXPECT_THAT(warp.values("last_thread"), ElementsAre(31));
  EXPECT_THAT(warp.values("threads"), ElementsAre(32));
}

TEST(ProbeCompiler, KeepsConditionsInRegistersWhenPredicatesRunOut) {
  REQUIRE_TOOL("nvdisasm");
  const ScratchFolder folder;
  std::string body;
  for (int bit = 0; bit < 10; ++bit)
    body += fmt::format("if (at.address() >> {} & 1) {{ deep.add(at, 1); ", bit);
  for (int bit = 0; bit < 10; ++bit) body += "} else { deep.add(at, 100); } deep.add(at, 10000); ";
  write_file(folder / "deep.cu",
             view_of("#include <warpglass/probe.cuh>\nusing namespace warpglass::probe;\n"
                     "Counter<By::kSite> deep;\nWARPGLASS_PROBE(kGlobalLoad, at) {" +
                     body + "}"));
  const auto file = compiled_probe(folder / "deep.cu");
  SimulatedWarp warp(file);
  warp.run(where::kGlobalLoad, {.active = 3, .addresses = {0b111, 0x3ff}});
  EXPECT_EQ(warp.values("deep")[0], (3 + 100 + 4 * 10000) + (10 + 10 * 10000));
}

// Some lanes are inactive and some are guarded off, and addresses are often the same.
SimulatedWarp::Lanes random_access(std::mt19937& random, unsigned width) {
  const auto most_lanes = [&] {
    const auto half = static_cast<uint32_t>(random());
    return half | static_cast<uint32_t>(random());
  };
  SimulatedWarp::Lanes lanes{most_lanes() | 1, most_lanes()};
  const unsigned range = 1U << random() % 10;
  for (uint64_t& address : lanes.addresses)
    address = (uint64_t{random() % 2} << 32) + random() % range * width;
  return lanes;
}

TEST(ShippedProbes, CountSectorsAndBankConflictsOfRandomAccesses) {
  REQUIRE_TOOL("nvdisasm");
  const auto coalescing = compiled_probe("coalescing");
  const auto banks = compiled_probe("bank-conflicts");
  SimulatedWarp global(coalescing);
  SimulatedWarp shared(banks);
  std::mt19937 random(7);
  uint64_t sectors = 0;
  uint64_t conflicts = 0;
  for (unsigned round = 0; round < 60; ++round) {
    const unsigned width = 1U << round % 5;
    const unsigned unit = std::max(width, 4U);
    const SimulatedWarp::Lanes lanes = random_access(random, width);
    std::set<uint64_t> touched;
    std::map<unsigned, std::map<unsigned, std::set<unsigned>>> words;  // by pass and bank
    for (unsigned lane = 0; lane < 32; ++lane) {
      if (((lanes.active & lanes.guard) >> lane & 1) == 0) continue;
      const auto offset = static_cast<unsigned>(lanes.addresses[lane]);
      touched.insert(lanes.addresses[lane] / 32);
      words[lane * unit / 128][offset % 128 / unit].insert(offset / unit);
    }
    sectors += touched.size();
    for (const auto& [pass, by_bank] : words) {
      size_t deepest = 1;
      for (const auto& [bank, distinct] : by_bank) deepest = std::max(deepest, distinct.size());
      conflicts += deepest - 1;
    }
    global.run(where::kGlobalLoad, lanes, width);
    shared.run(where::kSharedStore, lanes, width);
  }
  EXPECT_EQ(global.values("sectors")[0], sectors);
  EXPECT_EQ(shared.values("conflicts")[0], conflicts);
  EXPECT_GT(conflicts, 0);
}

TEST(ShippedProbes, TellDivergentBranchesFromUniformOnes) {
  REQUIRE_TOOL("nvdisasm");
  const auto file = compiled_probe("divergence");
  SimulatedWarp warp(file);
  for (const uint32_t jumping : {0U, 0xffU, 0xf0U, 0xf0ffU})
    warp.run(where::kBranch, {0xff, jumping});
  EXPECT_EQ(warp.values("branches")[0], 4);
  EXPECT_EQ(warp.values("divergent")[0], 1);
}

// The body stands on line 5.
std::string error_of_probe(const std::string& body, const std::string& declarations = "") {
  const ScratchFolder folder;
  write_file(
      folder / "mine.cu",
      view_of("\xef\xbb\xbf#include <warpglass/probe.cuh>\r\nusing namespace warpglass::probe;\r\n"
              "__device__ Counter<By::kSite> count;" +
              declarations + "\r\nWARPGLASS_PROBE(kGlobalLoad, at) {\r\n" + body + "\r\n}\r\n"));
  try {
    record::compile_probes({folder / "mine.cu"});
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

TEST(ProbeCompiler, ErrorsPointIntoTheUsersFile) {
  REQUIRE_TOOL("nvdisasm");
  EXPECT_EQ(error_of_probe("count.add(at, at.address() % 3);"), "");
  EXPECT_THAT(error_of_probe("count.add(at, nothing);"),
              HasSubstr("mine.cu(5): error: identifier \"nothing\""));
  EXPECT_THAT(error_of_probe("count.add(at, at.address() * 0.5);"),
              HasSubstr("mine.cu(5): a probe cannot compute with floating"));
  EXPECT_THAT(error_of_probe("__syncthreads();"),
              HasSubstr("mine.cu(5): a probe cannot use the instruction bar"));
  EXPECT_THAT(error_of_probe("printf(\"here\");"), HasSubstr("mine.cu(5): a probe cannot"));
  EXPECT_THAT(error_of_probe("*reinterpret_cast<int*>(at.address()) = 0;"),
              HasSubstr("mine.cu(5): a probe cannot read or write"));
  EXPECT_THAT(error_of_probe("count.add(at, other);", "__device__ int other;"),
              HasSubstr("mine.cu(5): a probe cannot use other"));
}

TEST(ProbeCompiler, DamagedPtxIsAnErrorAtWorst) {
  REQUIRE_TOOL("nvdisasm");
  const std::string whole = record::compile_probes({"memory-trace"}).at(0);
  std::mt19937 random(11);
  unsigned refused = 0;
  for (int round = 0; round < 400; ++round) {
    std::string text = whole;
    const size_t place = random() % text.size();
    if (round % 2 == 0) text[place] = whole[random() % whole.size()];
    if (round % 2 == 1) text.erase(place, random() % 40);
    try {
      instrument::unpack_probes({text});
    } catch (const Error&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 100);
  EXPECT_LT(refused, 400);
}

}  // namespace
}  // namespace warpglass::test
