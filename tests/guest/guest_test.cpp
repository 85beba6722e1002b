// The real collector in programs on a fake driver: how it starts and ends needs no GPU.
#include <gmock/gmock.h>

#include <csignal>

#include "base/process.h"
#include "support/scratch_folder.h"

namespace warpglass::test {
namespace {

using testing::HasSubstr;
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

TEST_F(Guest, TracesWithACuptiThatIsOlderThanSomeDriverCalls) {
  const Captured run = record({"init"}, "--calls");
  EXPECT_EQ(run.status.code, 0);
  EXPECT_THAT(run.err, Not(HasSubstr("runs untraced")));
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
