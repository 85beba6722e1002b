// Probes at any instruction: the self-test's, and those of inlined functions.
#include <gmock/gmock.h>

#include <sstream>

#include "base/files.h"
#include "gpu/expectations.h"

namespace warpglass::test {
namespace {

void skip_without_nvdisasm() {
  if (!find_program("nvdisasm")) skip_test("nvdisasm is not on PATH");
}

RecordOptions self_test(const char* variant, std::vector<std::string> flags = {}) {
  skip_without_nvdisasm();
  return {std::move(flags), {{"WARPGLASS_SELF_TEST", variant}}};
}

// A Recording compares the output with that of a plain run. This makes sure that it was a test.
void expect_probed_throughout(const Recording& recording) {
  std::istringstream messages(recording.messages());
  uint64_t probes = 0;
  uint64_t skipped = 0;
  uint64_t in_reductions = 0;  // where diverged lanes run together, which allows no probe
  for (std::string word, last; messages >> word; last = word) {
    if (word == "probes,") probes += std::stoull(last);
    if (word == "skipped" && std::isdigit(last[0]) != 0) skipped += std::stoull(last);
    if (last == "together:") in_reductions += std::stoull(word);
  }
  EXPECT_GT(probes, 50U);
  EXPECT_LT(in_reductions, probes / 5);
  EXPECT_LT(skipped - in_reductions, probes / 20);
  expect_complete(recording.report());
}

TEST(SelfTest, KeepsResultsAndCallsThroughRecursionPointersAndJumpTables) {
  for (const char* program : {"calls_whole", "calls_separate"}) {
    const Recording recording(
        {test_program(program), "recursive", "function_pointers", "jump_table"}, self_test("1"));
    expect_probed_throughout(recording);
    expect_exact_trace(recording);
  }
}

TEST(SelfTest, KeepsTheTalliesOfTransport) {
  expect_probed_throughout(Recording({program_folder() / "transport", "5000"}, self_test("2")));
}

TEST(SelfTest, KeepsTheBitsOfCublas) {
  const std::string program = test_program("blas_products");
  if (!std::filesystem::exists(program)) GTEST_SKIP() << "the build found no cuBLAS";
  // Its modules hold thousands of kernels, so only those that run are chosen.
  std::string kernels;
  const Recording first({program});
  for (const Report::Launch& launch : first.report().launches) {
    kernels += kernels.empty() ? "^" : "|^";
    for (const char each : launch.kernel) {
      if (std::string_view("()[]*+.").find(each) != std::string_view::npos) kernels += '\\';
      kernels += each;
    }
    kernels += '$';
  }
  expect_probed_throughout(Recording({program}, self_test("1", {"--kernel", kernels})));
}

TEST(SelfTest, KeepsTheBitsOfTritonAndShowsItsFunctions) {
  if (!find_program("python3")) GTEST_SKIP() << "python3 is not on PATH";
  const ScratchFolder cache;
  RecordOptions options = self_test("2", {"--kernel", "^triton_"});
  options.environment["TRITON_CACHE_DIR"] = cache.path();
  options.timeout_seconds = 150;
  const Recording recording({"python3", "-B", test_program("triton_kernels.py")}, options);
  expect_probed_throughout(recording);
  uint64_t entries = 0;
  for (const Report::Node& node : recording.report().tree_with_inlined) {
    if (node.inlined && node.path == "triton_attention/online_softmax") entries += node.calls;
  }
  EXPECT_EQ(entries, 8 * 128 * 8U) << "blocks, threads and steps";
}

CallCounts entries_by_function(const Recording& recording) {
  CallCounts entries;
  for (const Report::Node& node : recording.report().tree_with_inlined) {
    if (node.inlined) entries[node.path.substr(node.path.rfind(':') + 1)] += node.calls;
  }
  return entries;
}

TEST(InlinedTransport, EntersItsFunctionsAsOftenAsItsTalliesImply) {
  skip_without_nvdisasm();
  const Recording recording({test_program("transport_inlined"), "20000"});
  expect_complete(recording.report());
  const uint64_t particles = recording.printed("particles");
  const uint64_t crossings = recording.printed("facet crossings");
  const uint64_t collisions = recording.printed("collisions");
  const uint64_t scatterings = collisions - recording.printed("absorbed");
  const uint64_t events = crossings + collisions + recording.printed("census");
  EXPECT_THAT(entries_by_function(recording),
              testing::IsSupersetOf(
                  CallCounts{{"give_birth", particles},
                             {"fly_to_next_event", events},
                             {"nearest_facet", events},
                             {"cross_facet", crossings},
                             {"collide", collisions},
                             {"sample_reaction", collisions},
                             {"sample_direction", particles + scatterings},
                             {"total_cross_section",
                              particles + scatterings + recording.printed("material changes")}}));
}

TEST(InlinedTransport, ShowsOnlyWhatTheFlagsAskFor) {
  skip_without_nvdisasm();
  const std::vector<std::string> program{test_program("transport_inlined"), "2000"};
  EXPECT_THAT(entries_by_function(Recording(program, {{"--no-inlined"}})), testing::IsEmpty());
  EXPECT_THAT(entries_by_function(Recording(program, {{"--function", "look_up"}})),
              testing::ElementsAre(testing::Key("look_up")));
}

}  // namespace
}  // namespace warpglass::test
