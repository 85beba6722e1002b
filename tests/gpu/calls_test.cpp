// Every way of reaching and leaving a function, in every way of building and loading it.
#include <gmock/gmock.h>

#include "gpu/expectations.h"

namespace warpglass::test {
namespace {

using testing::EndsWith;
using testing::HasSubstr;

std::vector<std::string> every_kind_of_call(const std::string& build) {
  const std::string program = test_program("calls_" + build);
  return {program,         "direct",     "two_sites",  "recursive", "function_pointers",
          "virtual_calls", "jump_table", "early_exits"};
}

std::string parameter_as_name(const testing::TestParamInfo<std::string>& info) {
  return info.param;
}

// One kind at a time, so that a failure names it.
using KindOfCall = testing::TestWithParam<std::string>;

TEST_P(KindOfCall, IsCountedInOneFile) {
  expect_exact_trace(Recording({test_program("calls_whole"), GetParam()}));
}

TEST_P(KindOfCall, IsCountedAcrossFiles) {
  expect_exact_trace(Recording({test_program("calls_separate"), GetParam()}));
}

INSTANTIATE_TEST_SUITE_P(, KindOfCall,
                         testing::Values("direct", "recursive", "function_pointers",
                                         "virtual_calls", "jump_table", "early_exits"),
                         parameter_as_name);

TEST(JumpTableProgram, HasAnIndirectBranch) {
  if (!find_program("cuobjdump") && environment_value("CI").empty()) {
    GTEST_SKIP() << "cuobjdump is not on PATH";
  }
  const Captured listing = run_captured({{"cuobjdump", "-sass", test_program("calls_whole")}});
  EXPECT_NE(listing.out.find(" BRX"), std::string::npos) << listing.err;
}

using Build = testing::TestWithParam<std::string>;

TEST_P(Build, GivesExactCounts) {
  const std::vector<std::string> program = every_kind_of_call(GetParam());
  if (GetParam() == "zstd" && !find_program(program[0])) GTEST_SKIP() << "zstd needs CUDA 12.8";
  expect_exact_trace(Recording(program));
}

INSTANTIATE_TEST_SUITE_P(, Build,
                         testing::Values("debug", "debug_separate", "lto", "sass", "ptx",
                                         "ptx_separate", "lz4", "zstd", "architectures"),
                         parameter_as_name);

TEST(PlainProbes, GiveExactCounts) {
  for (const char* build : {"whole", "separate"}) {
    expect_exact_trace(Recording(every_kind_of_call(build),
                                 {{"--no-inlined"}, {{"WARPGLASS_QUICK_PROBES", "0"}}}));
  }
}

// Where launches may be left out, a module also keeps its original code. These are all traced.
TEST(CodeBesideTheOriginal, GivesExactCounts) {
  const RecordOptions options{{"--launch-count", "1000"}};
  for (const char* build : {"whole", "separate", "debug"}) {
    expect_exact_trace(Recording(every_kind_of_call(build), options));
  }
  for (const char* program : {"driver_calls_whole", "driver_calls_separate"}) {
    expect_exact_trace(Recording({test_program(program), "printf", "malloc"}, options));
  }
}

TEST(CodeBesideTheOriginal, LetsOtherLaunchesRunAsTheyWould) {
  const auto expect_last_only = [](const std::vector<std::string>& program,
                                   const std::vector<std::string>& flags) {
    const Recording recording(program, {flags});
    expect_exact_trace(recording, {expected_launches(recording).back()});
  };
  for (const char* build : {"whole", "separate", "debug"}) {
    expect_last_only(every_kind_of_call(build), {"--launch-skip", "6"});
  }
  const std::vector<std::string> program{test_program("driver_calls_separate"), "printf", "malloc"};
  expect_last_only(program, {"--launch-skip", "1"});
  expect_last_only(program, {"--kernel", "allocating", "--launch-count", "1"});
}

using BuildWithLines = testing::TestWithParam<std::string>;

TEST_P(BuildWithLines, KeepsTwoCallSitesApart) {
  const Recording recording({test_program("calls_" + GetParam()), "two_sites"});
  expect_exact_trace(recording);
  const uint64_t threads = expected_launches(recording).at(0).calls_by_path.at("two_sites");
  std::map<uint64_t, uint64_t> calls_by_line;
  for (const Report::Node& node : recording.report().nodes_at("two_sites/mix_from_two_sites/mix")) {
    EXPECT_THAT(node.file, EndsWith("kernels.cu"));
    calls_by_line[node.line] += node.calls;
  }
  const std::map<uint64_t, uint64_t> expected{{recording.printed("first site"), threads},
                                              {recording.printed("second site"), threads / 4}};
  EXPECT_EQ(calls_by_line, expected);
}

INSTANTIATE_TEST_SUITE_P(, BuildWithLines, testing::Values("whole", "separate", "debug", "ptx"),
                         parameter_as_name);

using ModuleLoading = testing::TestWithParam<std::string>;

TEST_P(ModuleLoading, GivesExactCounts) {
  for (const char* build : {"whole", "separate"}) {
    expect_exact_trace(Recording(every_kind_of_call(build),
                                 {.environment = {{"CUDA_MODULE_LOADING", GetParam()}}}));
  }
}

INSTANTIATE_TEST_SUITE_P(, ModuleLoading, testing::Values("EAGER", "LAZY"), parameter_as_name);

using RuntimeCompiled = testing::TestWithParam<std::string>;

TEST_P(RuntimeCompiled, GivesExactCounts) {
  expect_exact_trace(Recording({test_program("runtime_compiled"), GetParam()}));
}

INSTANTIATE_TEST_SUITE_P(, RuntimeCompiled,
                         testing::Values("cubin", "ptx", "cubin_file", "ptx_file", "library"),
                         parameter_as_name);

TEST(Plugin, IsTracedEachTimeItIsOpened) {
  expect_exact_trace(Recording({test_program("plugin_host"), test_program("libplugin.so")}));
}

using DriverFunction = testing::TestWithParam<std::string>;

std::string driver_calls(const std::string& build) { return test_program("driver_calls_" + build); }

TEST_P(DriverFunction, PrintfIsACall) {
  const Recording recording({driver_calls(GetParam()), "printf"});
  expect_exact_trace(recording);
  EXPECT_THAT(recording.program_output(), HasSubstr("hello from the GPU: 42 2.5 text\n"));
}

TEST_P(DriverFunction, MallocAndFreeAreCalls) {
  expect_exact_trace(Recording({driver_calls(GetParam()), "malloc"}));
}

TEST_P(DriverFunction, APassingAssertIsNoCall) {
  expect_exact_trace(Recording({driver_calls(GetParam()), "passing_assert"}));
}

TEST_P(DriverFunction, AFailingAssertIsTheLastCallOfAnIncompleteProfile) {
  const Recording recording({driver_calls(GetParam()), "failing_assert"}, {.exit_status = 3});
  EXPECT_THAT(recording.program_output(), HasSubstr("cudaErrorAssert"));
  EXPECT_FALSE(recording.report().complete);
  CallCounts calls = recording.report().calls_by_path();
  EXPECT_EQ(calls["asserting/require_below"], 32U);
  EXPECT_EQ(calls["asserting/require_below/__assertfail"], 1U);
}

INSTANTIATE_TEST_SUITE_P(, DriverFunction, testing::Values("whole", "separate"), parameter_as_name);

TEST(Export, GivesTheSameCountsAsCsv) {
  const Recording recording({test_program("calls_whole"), "direct"});
  const Captured csv = recording.read_with("export", {"--format", "csv", "--table", "functions"});
  EXPECT_THAT(csv.out, testing::StartsWith("kernel,function,calls"));
  const CallCounts calls = expected_launches(recording).at(0).calls_by_path;
  const uint64_t mixes = calls.at("direct/mix") + calls.at("direct/mix_often/mix");
  EXPECT_THAT(csv.out, testing::ContainsRegex(",\"?mix\\(unsigned int\\)\"?," +
                                              std::to_string(mixes) + "[^0-9]"));
}

}  // namespace
}  // namespace warpglass::test
