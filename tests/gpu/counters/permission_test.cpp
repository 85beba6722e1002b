// A driver that keeps counters for administrators, as most do. A library stands in for its refusal.
#include <gmock/gmock.h>

#include "analysis/report.h"
#include "analysis/timeline/summary.h"
#include "base/files.h"
#include "format/folder/profile_files.h"
#include "gpu/counters/measured_run.h"

namespace warpglass::test {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::Field;
using ::testing::HasSubstr;

const auto kNamesCauseAndRemedy =
    AllOf(HasSubstr("administrators only"), HasSubstr("NVreg_RestrictProfilingToAdminUsers=0"));

class WithoutPermission : public testing::Test {
 protected:
  static Captured run(std::vector<std::string> command) {
    skip_without_driver();
    command.insert(command.begin(), {"timeout", "--kill-after=2", "60"});
    Captured ran = run_captured({command, {{"LD_PRELOAD", test_program("libforbid_counters.so")}}});
    if (ran.status.code == kSkippedStatus) skip_test(ran.err);
    return ran;
  }

  // The example checks its own results.
  Captured run_example_under(std::vector<std::string> words) {
    words.insert(words.begin(), warpglass_program());
    words.insert(words.end(),
                 {"-o", profile_, "--", program_folder() / "bottlenecks", "uncoalesced"});
    Captured ran = run(words);
    EXPECT_EQ(ran.status.code, 0) << ran.err;
    return ran;
  }

  ScratchFolder scratch_;
  std::string profile_ = scratch_ / "run.wgp";
};

TEST_F(WithoutPermission, NsightComputeIsRefusedToo) {
  if (!find_program("ncu")) GTEST_SKIP() << "ncu is not on PATH";
  const Captured ran =
      run({"ncu", "--clock-control", "none", program_folder() / "bottlenecks", "uncoalesced"});
  EXPECT_THAT(ran.out + ran.err, HasSubstr("ERR_NVGPUCTRPERM"));
}

TEST_F(WithoutPermission, TheProgramRunsOnAndTheLossIsExplained) {
  for (const char* flag : {"--counters", "--counters=full", "--samples", "--counters=live"}) {
    SCOPED_TRACE(flag);
    EXPECT_THAT(run_example_under({"record", flag}).err, kNamesCauseAndRemedy);
    EXPECT_THAT(analysis::Report(profile_).losses(),
                Contains(Field(&analysis::LossRow::text, kNamesCauseAndRemedy)));
  }
  // Live counters come with the timeline, which needs no permission.
  EXPECT_GT(
      analysis::Report(profile_).part<analysis::TimelineSummary>().totals.all_kernels.total_ns, 0);
}

TEST_F(WithoutPermission, AnEarlierProfileStays) {
  run_example_under({"record"});
  const auto files = format::list_chunk_files(profile_);
  EXPECT_THAT(run_example_under({"record", "--counters"}).err, kNamesCauseAndRemedy);
  EXPECT_THAT(format::list_chunk_files(profile_), AllOf(testing::Eq(files), testing::SizeIs(1)));
}

TEST_F(WithoutPermission, ExplainGivesTheCuresOfProbes) {
  const Captured ran = run_example_under({"explain"});
  EXPECT_THAT(ran.out, AllOf(HasSubstr("administrators"), HasSubstr("1. uncoalesced access")));
  EXPECT_THAT(analysis::Report(profile_).losses(), testing::SizeIs(1));
}

TEST_F(WithoutPermission, TheDoctorSaysSo) {
  run({test_program("measured"), "few"});  // skips where there is no GPU
  const Captured ran = run({warpglass_program(), "doctor"});
  EXPECT_EQ(ran.status.code, 0) << ran.out << ran.err;
  EXPECT_THAT(ran.out, kNamesCauseAndRemedy);
}

}  // namespace
}  // namespace warpglass::test
