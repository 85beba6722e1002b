// The real collector in programs on a fake driver: how it starts and ends needs no GPU.
#include <gmock/gmock.h>

#include <csignal>

#include "base/process.h"
#include "support/scratch_folder.h"

namespace warpglass::test {
namespace {

using testing::HasSubstr;
using testing::MatchesRegex;
using testing::Not;

class Guest : public testing::Test {
 protected:
  // A hang ends with the status of SIGKILL.
  Captured record(const std::vector<std::string>& arguments, const char* what = "--timeline") {
    Command command{{WARPGLASS_PROGRAM, "record", what, "-o", profile_, "--", "timeout", "-sKILL",
                     "30", "env", "LD_PRELOAD=" + preloaded_, GUEST_CASES},
                    {{"LD_LIBRARY_PATH", FAKE_CUDA}}};
    command.arguments.insert(command.arguments.end(), arguments.begin(), arguments.end());
    return run_captured(command);
  }

  std::string report() { return run_captured({{WARPGLASS_PROGRAM, "report", profile_}}).out; }

  std::string table(const char* name) {
    return run_captured({{WARPGLASS_PROGRAM, "export", profile_, "--format=csv", "--table", name}})
        .out;
  }

  void preload(const std::string& library) { preloaded_ = library; }

 private:
  std::string preloaded_;
  ScratchFolder folder_;
  std::string profile_ = folder_ / "run.wgp";
};

TEST_F(Guest, LetsALibraryMakeAContextAsItIsLoaded) {
  const Captured run = record({"load", GUEST_PLUGIN});
  EXPECT_EQ(run.status.code, 0) << run.err;
  EXPECT_THAT(run.err, Not(HasSubstr("nothing was recorded")));
}

TEST_F(Guest, LetsALibraryExitAsItIsLoaded) {
  EXPECT_EQ(record({"load_and_exit", GUEST_PLUGIN}).status.code, 3);
}

TEST_F(Guest, LetsASignalHandlerExitWithinAnNvtxCall) {
  for (int round = 0; round < 8; ++round) ASSERT_EQ(record({"exit_in_handler"}).status.code, 3);
}

TEST_F(Guest, WritesTheLastRecordsBeforeASuddenEndAndKeepsItsStatus) {
  for (const auto& [end, status] : {std::pair("terminate", 128 + SIGTERM), {"_exit", 3}}) {
    EXPECT_EQ(record({end}).status.code, status);
    EXPECT_THAT(report(), HasSubstr("last step")) << end;
  }
}

TEST_F(Guest, PutsTheRanksOfOneSlurmStepInOneProfile) {
  const auto ranks_after_step = [&](const char* step, int tasks) {
    setenv("SLURM_JOB_ID", "7", 1);
    setenv("SLURM_STEP_ID", step, 1);
    setenv("SLURM_STEP_NUM_TASKS", std::to_string(tasks).c_str(), 1);
    for (int rank = 0; rank < tasks; ++rank) {
      setenv("SLURM_PROCID", std::to_string(rank).c_str(), 1);
      EXPECT_EQ(record({"_exit"}).status.code, 3);
    }
    for (const char* name :
         {"SLURM_JOB_ID", "SLURM_STEP_ID", "SLURM_STEP_NUM_TASKS", "SLURM_PROCID"})
      unsetenv(name);
    return table("processes");
  };
  EXPECT_THAT(ranks_after_step("0", 3),
              MatchesRegex("process,rank,[^\n]*\n0,0,[^\n]*\n1,1,[^\n]*\n2,2,[^\n]*\n"));
  // The next step replaces it.
  EXPECT_THAT(ranks_after_step("1", 2),
              MatchesRegex("process,rank,[^\n]*\n0,0,[^\n]*\n1,1,[^\n]*\n"));
}

// It has names for only a few.
TEST_F(Guest, TracesWithACuptiThatIsOlderThanSomeDriverCalls) {
  const Captured run = record({"init"}, "--calls");
  EXPECT_EQ(run.status.code, 0);
  EXPECT_THAT(run.err, Not(HasSubstr("runs untraced")));
}

TEST_F(Guest, RecordsATimelineWithACuptiThatCannotLeaveCallsOut) {
  EXPECT_EQ(record({"wide_range"}).status.code, 0);
  EXPECT_THAT(table("nvtx_ranges"), HasSubstr("étape,solver"));
}

TEST(PythonGuest, GetsTheCuptiThatItWillImport) {
  namespace fs = std::filesystem;
  const ScratchFolder venv;
  const fs::path packages = venv / "lib/python3.12/site-packages/nvidia/cuda_cupti/lib";
  fs::create_directories(packages);
  fs::create_directories(venv / "bin");
  fs::copy(GUEST_CASES, venv / "bin/python3.12");
  fs::copy(FAKE_CUDA "/libcuda.so.1", packages / "libcupti.so.12");
  const Captured run = run_captured({{WARPGLASS_PROGRAM, "record", "-o", venv / "run.wgp", "--",
                                      venv / "bin/python3.12", "list_libraries"}});
  EXPECT_THAT(run.out, testing::AllOf(HasSubstr(packages / "libcupti.so.12"),
                                      Not(HasSubstr("libcupti.so.13"))));
}

TEST_F(Guest, SaysSoWhenCuptiEndsItself) {
  for (const char* what : {"--timeline", "--calls", "--counters", "--samples", "--limiter"}) {
    const Captured run = record({"cupti_stops"}, what);
    EXPECT_EQ(run.status.code, 0);
    EXPECT_THAT(run.err, HasSubstr("The profile is incomplete")) << what;
    EXPECT_THAT(report(),
                testing::AllOf(HasSubstr("stopped early"), HasSubstr("administrators"),
                               Not(HasSubstr("launched no kernel")), Not(HasSubstr("has no end"))))
        << what;
  }
}

TEST_F(Guest, LeavesAProgramWithASanitizerUnmeasuredAndSaysWhy) {
  preload(FAKE_SANITIZER);
  for (const char* what : {"--counters", "--samples"}) {
    const Captured run = record({"init"}, what);
    EXPECT_EQ(run.status.code, 0);
    EXPECT_THAT(run.err, HasSubstr("-fsanitize=address")) << what;
  }
}

}  // namespace
}  // namespace warpglass::test
