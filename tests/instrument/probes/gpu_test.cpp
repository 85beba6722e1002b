#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <sstream>

#include "base/files.h"
#include "base/process.h"
#include "gpu/environment.h"
#include "instrument/probes/puzzle_answers.h"
#include "support/scratch_folder.h"

// The counts that are expected here follow from program/probed.cu.
namespace warpglass::test {
namespace {

using testing::HasSubstr;

constexpr uint64_t kProbedThreads = 64 * 256;
constexpr uint64_t kProbedWarps = kProbedThreads / 32;

// The probes' files are copied into the build folder.
std::string probing_file(const std::string& name) {
  return program_folder().parent_path() / "tests/instrument/probes" / name;
}

class ProbesOnGpu : public testing::TestWithParam<const char*> {
 protected:
  // Also checks that the program's output stays the same.
  void record(std::vector<std::string> flags, const std::vector<std::string>& scenario = {}) {
    skip_without_driver();
    std::vector<std::string> program{program_folder() / GetParam()};
    program.insert(program.end(), scenario.begin(), scenario.end());
    const Captured alone = run_captured({program});
    if (alone.status.code == kSkippedStatus) skip_test(alone.err);
    flags.insert(flags.begin(), {warpglass_program(), "record", "-o", profile_});
    flags.insert(flags.end(), program.begin(), program.end());
    const Captured recorded = run_captured({flags});
    ASSERT_EQ(recorded.status.code, 0) << recorded.err;
    EXPECT_EQ(recorded.out, alone.out);
    read_report();
  }

  void read_report() {
    report_ = nlohmann::json::parse(
        run_captured({{warpglass_program(), "report", "--json", profile_}}).out);
  }

  uint64_t total(const std::string& kernel, const std::string& figure, const char* column = "value",
                 int bucket = -1) {
    for (const auto& row : report_["tables"]["probe_totals"]) {
      const bool named =
          row["probe"].get<std::string>() + "." + row["figure"].get<std::string>() == figure;
      if (named && row["kernel"] == kernel && (bucket < 0 || row["bucket"] == bucket))
        return row[column];
    }
    ADD_FAILURE() << "no " << figure << " of " << kernel << ": " << report_["tables"]["losses"];
    return 0;
  }

  ScratchFolder folder_;
  std::string profile_ = folder_ / "run.wgp";
  nlohmann::json report_;
};

TEST_P(ProbesOnGpu, AllShippedProbesAtOnceCountExactly) {
  record({"--probe", "instructions,blocks,lanes,cures,memory-trace"});
  EXPECT_TRUE(report_["complete"]) << report_["tables"]["losses"];
  EXPECT_EQ(total("strided", "coalescing.sectors"), kProbedWarps * (32 + 4 + 4));
  EXPECT_EQ(total("strided", "coalescing.ideal_sectors"), kProbedWarps * 12);
  EXPECT_EQ(total("strided", "memory-trace.accesses"), kProbedThreads * 3);
  EXPECT_EQ(total("staged", "coalescing.sectors"), kProbedWarps * 16);
  EXPECT_EQ(total("columns", "bank-conflicts.conflicts"), kProbedWarps * (31 + 4));
  EXPECT_EQ(total("ragged", "divergence.divergent"), kProbedWarps * 3);
  EXPECT_EQ(total("calling", "divergence.divergent"), kProbedWarps);
  EXPECT_EQ(total("straggler", "barrier-wait.arrivals"), kProbedThreads);
  EXPECT_EQ(total("lopsided", "block-time.blocks"), 64);
  EXPECT_EQ(total("strided", "instructions.executed") * 32,
            total("strided", "lanes.thread_instructions"));
  for (const char* cure : {"strided: 70", "columns: bank conflicts", "of its branches split",
                           "straggler: with probes", "lopsided: its longest block"}) {
    EXPECT_THAT(report_["findings"].dump(), HasSubstr(cure));
  }
}

TEST_P(ProbesOnGpu, FollowsRecursionAndPointersAndGenericAddresses) {
  record({"--probe", probing_file("probes/places.cu"), "--kernel", "calling"});
  const auto threads_at = [&](int bit) { return total("calling", "places.threads", "value", bit); };
  EXPECT_EQ(threads_at(0), kProbedThreads);      // the kernel's entry
  EXPECT_EQ(threads_at(1), kProbedThreads);      // and exit
  EXPECT_EQ(threads_at(2), kProbedThreads * 9);  // those of functions
  EXPECT_EQ(threads_at(3), kProbedThreads * 9);
  EXPECT_EQ(threads_at(5), kProbedThreads * 4);  // global loads
  EXPECT_EQ(threads_at(8), kProbedThreads);      // shared loads
}

TEST_P(ProbesOnGpu, ComputesWhatTheHostDoes) {
  record({"--probe", probing_file("probes/puzzles.cu"), "--kernel", "ragged"});
  std::istringstream rows(run_captured({{warpglass_program(), "export", profile_, "--format", "csv",
                                         "--table", "probe_records"}})
                              .out);
  uint64_t checked = 0;
  std::string row;
  for (std::getline(rows, row); std::getline(rows, row); ++checked) {
    std::vector<std::string> cells;
    std::istringstream parts(row + ",");
    for (std::string cell; std::getline(parts, cell, ',');) cells.push_back(cell);
    const auto expected = puzzle_answers(std::stoul(cells[5]), std::stoul(cells[6])).at(cells[2]);
    for (size_t i = 0; i < expected.size(); ++i) {
      ASSERT_EQ(std::stoull(cells[cells.size() - 6 + i]), expected[i]) << row;
    }
  }
  EXPECT_EQ(checked, kProbedThreads * 7 + kProbedWarps * 11);
  EXPECT_EQ(total("ragged", "puzzles.last_thread"), 255);
  EXPECT_EQ(total("ragged", "puzzles.threads"), kProbedThreads);
}

INSTANTIATE_TEST_SUITE_P(Builds, ProbesOnGpu, testing::Values("probed", "probed_separately"));

using PipelineOnGpu = ProbesOnGpu;

TEST_P(PipelineOnGpu, HasProbesAtItsWaitsCopiesAndProducts) {
  record({"--probe", probing_file("probes/pipeline_places.cu")});
  const auto warps_at = [&](int kind) {
    return total("pipeline::product(pipeline::Problem)", "pipeline_places.warps", "value", kind);
  };
  constexpr uint64_t kSteps = uint64_t{3} * 32 * 16 * 64;  // launches, tiles and steps of each
  EXPECT_EQ(warps_at(2), 2 * kSteps);
  EXPECT_EQ(warps_at(3), 8 * 16 * kSteps);
  // Nine warps test an mbarrier at least once, and eight await their products.
  EXPECT_GE(warps_at(0), (9 + 8) * kSteps);
  EXPECT_EQ(warps_at(1), warps_at(0));
}

INSTANTIATE_TEST_SUITE_P(, PipelineOnGpu, testing::Values("pipeline"));

class AttachingOnGpu : public ProbesOnGpu {
 protected:
  void expect_strided(uint64_t probed, uint64_t detached, uint64_t sectors_of_a_warp) {
    EXPECT_EQ(total("strided", "coalescing.sectors", "probed_launches"), probed);
    EXPECT_EQ(total("strided", "coalescing.sectors", "detached_launches"), detached);
    EXPECT_EQ(total("strided", "coalescing.sectors"), kProbedWarps * sectors_of_a_warp);
  }
};

TEST_P(AttachingOnGpu, FromTheProgram) {
  record({"--probe", "coalescing", "--profile-from-start", "off"}, {"attaching"});
  expect_strided(2, 2, 2 * 16);
}

TEST_P(AttachingOnGpu, ByLaunchFiltersInAGraph) {
  record({"--probe", "coalescing", "--kernel", "strided|ragged", "--launch-skip", "2",
          "--launch-count", "4"},
         {"graph"});
  expect_strided(2, 3, 2 * 40);
  EXPECT_EQ(total("ragged", "coalescing.requests"), 2 * 3 * kProbedWarps);
}

// Launches 1, 2, 3, 8, 17, 34, 67 and 132 settle it. Number 261 is unlike them, and starts anew.
TEST_P(AttachingOnGpu, BacksOffUntilTheFiguresChange) {
  record({"--probe", "coalescing", "--auto-detach"}, {"changing"});
  expect_strided(16, 384, 8 * 12 + 8 * 40);
}

TEST_P(AttachingOnGpu, FromAnotherProcess) {
  record({"--probe", "blocks"}, {"nothing"});
  const char* const script = R"(
    coproc "$0" record --probe coalescing -o "$1" "$2" prompted
    launch() { echo $1 >&${COPROC[1]}; read -u ${COPROC[0]}; }
    launch 1; "$0" detach "$1"; launch 8; launch 8; "$0" attach "$1"; launch 2
    echo end >&${COPROC[1]}; wait)";
  const Captured run = run_captured(
      {{"bash", "-ec", script, warpglass_program(), profile_, program_folder() / GetParam()}});
  ASSERT_EQ(run.status.code, 0) << run.err;
  read_report();
  expect_strided(2, 2, 12 + 16);
}

TEST_P(AttachingOnGpu, CountsTheRecordsThatDoNotFit) {
  record({"--probe", "memory-trace", "--kernel", "fill", "--buffer-size", "32"}, {"large"});
  const auto& loss = report_["tables"]["losses"].at(0);
  EXPECT_EQ(loss["kind"], "probe_records_dropped");
  EXPECT_EQ(total("fill", "memory-trace.accesses") + loss["count"].get<uint64_t>(), 1 << 26);
}

INSTANTIATE_TEST_SUITE_P(Builds, AttachingOnGpu, testing::Values("probed"));

}  // namespace
}  // namespace warpglass::test
