// Captures of real launches, and their replays. tests/replay has the commands' other behaviour.
#include <gmock/gmock.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "base/process.h"
#include "gpu/environment.h"
#include "support/scratch_folder.h"

namespace warpglass::test {
namespace {

using ::testing::AnyOf;
using ::testing::HasSubstr;
using Words = std::vector<std::string>;

class CaptureOnGpu : public testing::Test {
 protected:
  static Captured run_limited(Words command) {
    skip_without_driver();
    command.insert(command.begin(), {"timeout", "--foreground", "--kill-after=2", "80"});
    Captured run = run_captured({command});
    if (run.status.code == kSkippedStatus) skip_test(run.err);
    return run;
  }

  // The program must print what it does by itself.
  void capture(const Words& program, Words flags = {"--kernel=subject"}) {
    const Captured plain = run_limited(program);
    flags.insert(flags.begin(), {warpglass_program(), "capture", "-o", file_});
    flags.emplace_back("--");
    flags.insert(flags.end(), program.begin(), program.end());
    const Captured run = run_limited(flags);
    EXPECT_EQ(run.status.code, 0) << run.err;
    EXPECT_EQ(run.out, plain.out);
  }

  // The row of the last version.
  nlohmann::json replay(int status = 0, Words flags = {}) {
    flags.insert(flags.begin(), {warpglass_program(), "replay", file_, "--json"});
    const Captured run = run_limited(flags);
    EXPECT_EQ(run.status.code, status) << run.err << run.out;
    return nlohmann::json::parse(run.out)["tables"]["versions"].back();
  }

  void expect_equal_replay() {
    const nlohmann::json original = replay();
    EXPECT_EQ(original["outcome"], "equal") << original;
    EXPECT_GT(original["changed_bytes"], 0) << original;
    EXPECT_GT(original["program_ns"], 0) << original;
  }

  ScratchFolder folder_;
  std::string file_ = folder_ / "run.wgk";
};

class EachKindOfLaunch : public CaptureOnGpu, public testing::WithParamInterface<const char*> {};

INSTANTIATE_TEST_SUITE_P(Captured, EachKindOfLaunch,
                         testing::Values("plain", "pool", "pinned", "mapped", "driver", "managed",
                                         "graph", "variables", "functions", "textures"),
                         [](const auto& kind) { return kind.param; });

TEST_P(EachKindOfLaunch, ReplaysWithTheProgramsOutput) {
  capture({test_program("captured"), GetParam()});
  expect_equal_replay();
}

class EachFramework : public EachKindOfLaunch {};

INSTANTIATE_TEST_SUITE_P(Captured, EachFramework,
                         testing::Values("torch", "expandable", "graph", "jax"),
                         [](const auto& kind) { return kind.param; });

TEST_P(EachFramework, ReplaysItsLeadingKernel) {
  if (!find_program("python3")) skip_test("there is no python3");
  const bool only_graph = GetParam() == std::string("graph");
  capture({"python3", test_program("captured_frameworks.py"), GetParam()},
          {only_graph ? "--profile-from-start=off" : "--profile-from-start=on"});
  expect_equal_replay();
}

TEST_F(CaptureOnGpu, MovesPointersToSeparatelyCompiledFunctions) {
  capture({test_program("captured_separate"), "functions"});
  expect_equal_replay();
  EXPECT_EQ(replay(0, {"--with", test_program("captured_separate")})["outcome"], "equal");
}

TEST_F(CaptureOnGpu, KeepsTheAttributesOfAGraphsNode) {
  for (const char* scenario : {"clusters", "cooperative"}) {
    capture({test_program("graph_attributes"), scenario}, {"--launch-skip=1"});
    expect_equal_replay();
  }
}

TEST_F(CaptureOnGpu, LeavesAKernelItsPageFaults) {
  capture({test_program("captured"), "managed"});
  const nlohmann::json original = replay();
  EXPECT_GT(original["program_ns"].get<double>(), 3 * original["min_ns"].get<double>());
}

TEST_F(CaptureOnGpu, TellsVariationFromABadCapture) {
  capture({test_program("captured"), "slots"});
  EXPECT_EQ(replay()["outcome"], "varies");
  capture({test_program("captured"), "heap"});
  const Captured run = run_limited({warpglass_program(), "replay", file_});
  EXPECT_THAT(run.status.code, AnyOf(3, 4));
  EXPECT_THAT(run.out, HasSubstr("malloc"));
}

TEST_F(CaptureOnGpu, AnEditCannotPassOnTheResultsOfAnEarlierLaunch) {
  capture({test_program("captured"), "repeated"},
          {"--kernel=subject", "--launch-skip=1", "--launch-count=1"});
  EXPECT_EQ(replay(0, {"--shared=16"})["changed_bytes"], 0);
  EXPECT_EQ(replay(3, {"--grid=1"})["outcome"], "differs");
}

TEST_F(CaptureOnGpu, RunsEditedKernelsAndEndsThoseThatFaultOrHang) {
  if (!find_program("nvcc")) skip_test("there is no nvcc");
  capture({test_program("captured"), "plain"});
  const auto with = [&](int status, const char* body, Words flags = {}) {
    std::ofstream(folder_ / "edited.cu")
        << "__global__ void edited(unsigned* cells, unsigned factor) {\n"
           "  const unsigned at = blockIdx.x * blockDim.x + threadIdx.x;\n"
        << body << "}\n";
    flags.insert(flags.end(), {"--with", folder_ / "edited.cu"});
    return replay(status, flags)["outcome"];
  };
  EXPECT_EQ(with(0, "cells[2 * at] *= factor; cells[2 * at + 1] *= factor;",
                 {"--grid=4096", "--block=128"}),
            "equal");
  EXPECT_EQ(with(3, "cells[at] += factor;"), "differs");
  EXPECT_EQ(with(4, "cells[size_t{at} << 20] = factor;"), "faulted");
  EXPECT_EQ(with(4, "while (((volatile unsigned*)cells)[at] != 0) {}", {"--timeout=0.5"}), "hung");
  ASSERT_EQ(run_limited({"nvcc", "-ptx", "-o", folder_ / "edited.ptx", folder_ / "edited.cu"})
                .status.code,
            0);
  EXPECT_EQ(replay(4, {"--with", folder_ / "edited.ptx", "--timeout=0.5"})["outcome"], "hung");
  expect_equal_replay();
}

}  // namespace
}  // namespace warpglass::test
