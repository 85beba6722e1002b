// --phases on the GPU: results keep their bits, and planted delays are found where they are.
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "base/files.h"
#include "gpu/expectations.h"

namespace warpglass::test {
namespace {

RecordOptions with_phases(std::vector<std::string> flags = {}) {
  if (!find_program("nvdisasm")) skip_test("nvdisasm is not on PATH");
  return {.flags = std::move(flags), .timeout_seconds = 150, .mode = "--phases"};
}

nlohmann::json report_of(const Recording& recording) {
  return nlohmann::json::parse(recording.read_with("report", {"--json"}).out);
}

nlohmann::json table_of(const Recording& recording, const char* name) {
  return report_of(recording)["tables"][name];
}

Recording record_pipeline(std::vector<std::string> arguments) {
  skip_without_driver();
  arguments.insert(arguments.begin(), program_folder() / "pipeline");
  return Recording(std::move(arguments), with_phases());
}

// The rows of the table `phases` by their phase, summed over the roles.
struct Stays {
  uint64_t entries = 0;
  double warp_ns = 0;
};
std::map<std::string, Stays> stays_in(const Recording& recording) {
  std::map<std::string, Stays> stays;
  for (const auto& row : table_of(recording, "phases")) {
    stays[row["phase"]].entries += row["entries"].get<uint64_t>();
    stays[row["phase"]].warp_ns += row["warp_ns"].get<double>();
  }
  return stays;
}

Recording record_case(const std::string& name) {
  return Recording({test_program("phase_cases"), name}, with_phases());
}

TEST(PhasesOfOwnKernels, HaveTheNamesThatTheHeaderGives) {
  auto stays = stays_in(record_case("names"));
  EXPECT_EQ(stays["prologue / set-up: store"].entries, 4);
  EXPECT_EQ(stays["loop 1 / softmax: wait at a barrier"].entries, 4 * 10);
}

TEST(PhasesOfOwnKernels, CountTheStepsOfALoopWithTwoBodies) {
  std::map<std::string, uint64_t> iterations;
  for (const auto& loop : table_of(record_case("copied_steps"), "loops")) {
    if (loop["iterations"].is_number()) iterations[loop["loop"]] = loop["most_iterations"];
  }
  EXPECT_EQ(iterations["loop 1 / loop 2"], 6 * 7);
}

TEST(PlantedDelay, IsFoundFromTheStampsOfAPartialWarp) {
  const Recording recording = record_case("partial_warp");
  expect_complete(recording.report());
  auto stays = stays_in(recording);
  EXPECT_EQ(stays["loop 1 / wait at a barrier"].entries, 3 * 3000);
  EXPECT_EQ(stays["loop 1 / full: multiply"].entries, 2 * 3000);
  EXPECT_EQ(stays["loop 1 / partial: compute"].entries, 3000);
  EXPECT_NEAR(stays["loop 1 / partial: compute"].warp_ns / 3000, 5000, 500);
  EXPECT_NEAR(stays["loop 1 / wait at a barrier"].warp_ns / (2 * 3000), 5000, 500);
}

TEST(PlantedDelay, OfThePreviousKernelIsTheWaitForIt) {
  const Recording recording = record_case("early_start");
  expect_complete(recording.report());
  auto stays = stays_in(recording);
  EXPECT_NEAR(stays["wait for the previous kernel"].warp_ns / 8, 50e6, 5e6);
  for (const char* wait : {"wait for the cluster", "wait for stores"})
    EXPECT_EQ(stays[wait].entries, 2 * 8) << wait;
}

TEST(PhasesOfThePipeline, HaveItsRolesAndIterationsAndTellWhoWaitsForWhom) {
  const Recording recording = record_pipeline({"2"});
  expect_complete(recording.report());
  std::map<std::string, uint64_t> most_iterations;
  for (const auto& loop : table_of(recording, "loops")) {
    uint64_t& most = most_iterations[loop["role"]];
    most = std::max<uint64_t>(most, loop["iterations"]);
  }
  constexpr uint64_t kSteps = uint64_t{3} * 32 * 16 * 64;  // launches, tiles and steps of each
  EXPECT_EQ(most_iterations,
            (std::map<std::string, uint64_t>{{"loads", kSteps}, {"multiplies", 8 * kSteps}}));
  std::set<std::string> links;
  for (const auto& row : table_of(recording, "phases")) {
    if (row["ended_by"].is_string())
      links.insert(row["role"].get<std::string>() + " < " + row["ended_by"].get<std::string>());
  }
  EXPECT_THAT(links, testing::IsSupersetOf({"loads < multiplies", "multiplies < loads"}));
}

TEST(PlantedDelay, IsFoundInItsRoleAndPhase) {
  const auto mean_ns = [](const Recording& recording, const std::string& phase) {
    const Stays stays = stays_in(recording).at(phase);
    return stays.warp_ns / static_cast<double>(stays.entries);
  };
  const Recording plain = record_pipeline({});
  for (const auto& [arguments, phase, finding] :
       std::vector<std::tuple<std::vector<std::string>, std::string, std::string>>{
           {{"4", "2000"}, "loop 1 / loop 2 / load", "wait for data"},
           {{"4", "0", "2000"}, "loop 3 / loop 4 / compute", "other work in their loop"},
           {{"4", "0", "0", "30000"}, "loop 3 / epilogue / store", "in their epilogue"}}) {
    const Recording delayed = record_pipeline(arguments);
    const double planted_ns = std::stod(arguments.back());
    EXPECT_NEAR(mean_ns(delayed, phase) - mean_ns(plain, phase), planted_ns, planted_ns / 10)
        << phase;
    EXPECT_THAT(report_of(delayed)["advice"].at(0).dump(), testing::HasSubstr(finding));
  }
}

TEST(PhasesOfOtherKernels, KeepTheirResultsAndTheCountsOfEveryKindOfCall) {
  for (const char* build : {"calls_whole", "calls_separate"}) {
    const Recording recording({test_program(build), "direct", "recursive", "function_pointers",
                               "jump_table", "early_exits"},
                              with_phases());
    expect_complete(recording.report());
    // The report has the phases too, among the functions.
    EXPECT_THAT(recording.report().functions,
                testing::IsSupersetOf(calls_by_function(expected_launches(recording))));
  }
}

TEST(PhasesOfLibraries, KeepTheBitsOfCublasAndTriton) {
  if (!find_program("python3")) GTEST_SKIP() << "python3 is not on PATH";
  for (const char* script : {"pytorch_products.py", "triton_kernels.py"}) {
    const ScratchFolder cache;
    RecordOptions options = with_phases({"--kernel", "nvjet|gemm|^triton_|tiled_product"});
    options.environment["TRITON_CACHE_DIR"] = cache.path();
    const Recording recording({"python3", "-B", test_program(script)}, options);
    expect_complete(recording.report());
    EXPECT_THAT(recording.report().losses, testing::IsEmpty());
    EXPECT_THAT(table_of(recording, "phases").dump(), testing::HasSubstr("wait for products"));
  }
}

}  // namespace
}  // namespace warpglass::test
