// What `record` does about Slurm, with scripts and variables in its place.
#include <gmock/gmock.h>

#include "base/files.h"
#include "base/process.h"
#include "support/scratch_folder.h"

namespace warpglass {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

class Slurm : public ::testing::Test {
 protected:
  Slurm() {
    write_file(srun, view_of("#!/bin/sh\necho \"${SRUN_EXPORT_ENV:-$SLURM_EXPORT_ENV}\""));
    std::filesystem::permissions(srun, std::filesystem::perms::owner_all);
  }

  Captured record_srun(const char* flag, const std::map<std::string, std::string>& environment) {
    return run_captured(
        {{WARPGLASS_PROGRAM, "record", flag, "-o", profile, "--", srun}, environment});
  }

  test::ScratchFolder folder;
  std::string profile = folder / "run.wgp";
  std::string srun = folder / "srun";
};

TEST_F(Slurm, ALimitedListOfExportsGainsOurVariables) {
  const auto exports = [&](const char* variable, const char* list) {
    return record_srun("--timeline", {{variable, list}}).out;
  };
  EXPECT_THAT(exports("SLURM_EXPORT_ENV", "NONE"),
              AllOf(HasSubstr("CUDA_INJECTION64_PATH,"), HasSubstr(",WARPGLASS_PROFILE"),
                    Not(HasSubstr("NONE"))));
  EXPECT_THAT(exports("SRUN_EXPORT_ENV", "HOME,A=1"),
              AllOf(StartsWith("HOME,A=1,"), HasSubstr(",CUDA_INJECTION64_PATH")));
  EXPECT_EQ(exports("SLURM_EXPORT_ENV", "ALL"), "ALL\n");
  EXPECT_EQ(exports("SLURM_EXPORT_ENV", ""), "\n");
}

TEST_F(Slurm, AnEmptyRunIsNotBlamedOnThisHost) {
  EXPECT_THAT(record_srun("--timeline", {}).err,
              AllOf(HasSubstr("--export"), Not(HasSubstr("doctor")), Not(HasSubstr("--cpu"))));
}

TEST_F(Slurm, HostSamplingSaysThatItMissesTheTasks) {
  EXPECT_THAT(record_srun("--cpu", {}).err, HasSubstr("not its tasks"));
}

TEST_F(Slurm, ACommandTypedIntoTheShellOfAStepIsNoRank) {
  if (!find_program("script")) GTEST_SKIP() << "there is no `script` to make a terminal";
  const auto in_terminal = [&](const std::string& start) {
    const std::string line =
        "exec " + start + R"( -c '"$TOOL" record --timeline --calls -o "$PROFILE" -- true; true')";
    return run_captured({{"script", "-qc", line, "/dev/null"},
                         {{"SHELL", "/bin/sh"},
                          {"TOOL", WARPGLASS_PROGRAM},
                          {"PROFILE", profile},
                          {"SLURM_PTY_PORT", "1"},
                          {"SLURM_PROCID", "0"},
                          {"SLURM_STEP_NUM_TASKS", "4"},
                          {"PMI_RANK", "0"},
                          {"PMI_SIZE", "4"}}})
        .out;
  };
  EXPECT_THAT(in_terminal("sh -m"), HasSubstr("nothing was recorded"));
  EXPECT_THAT(in_terminal("sh"), HasSubstr("one rank of a job"));  // a task's wrapper script
  EXPECT_THAT(in_terminal("setsid -w bash -m"), HasSubstr("one rank of a job"));
}

}  // namespace
}  // namespace warpglass
