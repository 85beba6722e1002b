// The real collector, with real MPIs and NCCL, on the fake driver.
#include <gmock/gmock.h>

#include "base/process.h"
#include "support/scratch_folder.h"
#include "support/tools.h"

namespace warpglass::test {
namespace {

using testing::AllOf, testing::ContainsRegex, testing::HasSubstr, testing::Not;
using Words = std::vector<std::string>;

class Communicating : public testing::Test {
 protected:
  static Captured run(Words command) {
    command.insert(command.begin(), {"timeout", "-sKILL", "120"});
    return run_captured({command,
                         {{"LD_LIBRARY_PATH", FAKE_CUDA},
                          {"OMPI_ALLOW_RUN_AS_ROOT", "1"},
                          {"OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"},
                          {"OMPI_MCA_rmaps_base_oversubscribe", "1"},
                          {"PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe"}}});
  }

  Captured record(Words command, const char* flag = "--timeline") {
    command.insert(command.begin(), {WARPGLASS_PROGRAM, "record", flag, "-o", profile_, "--"});
    return run(command);
  }

  std::string table(const char* name) {
    return run({WARPGLASS_PROGRAM, "export", profile_, "--format=csv", "--table", name}).out;
  }

  ScratchFolder folder_;

 private:
  std::string profile_ = folder_ / "run.wgp";
};

class EachMpi : public Communicating, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(cases_)) GTEST_SKIP() << GetParam() << " is not installed";
  }

  static Words on_three_ranks(const std::string& program) {
    return {"mpirun." + GetParam(), "-n", "3", program};
  }

  std::string cases_ =
      std::string(CASES_FOLDER "/mpi_cases_") + (GetParam() == "mpich" ? "mpich" : "ompi-c");
};

INSTANTIATE_TEST_SUITE_P(OnFakeDriver, EachMpi, testing::Values("openmpi", "mpich"),
                         [](const auto& family) { return family.param; });

TEST_P(EachMpi, HasItsCallsRecordedWithTheirSizesAndGroups) {
  const Captured recorded = record(on_three_ranks(cases_));
  ASSERT_EQ(recorded.status.code, 0) << recorded.err;
  EXPECT_EQ(recorded.out, run(on_three_ranks(cases_)).out);
  const std::string calls = table("library_calls");
  for (const char* row :
       {"Allreduce,MPI,15,[0-9,]*,7680", "Sendrecv,MPI,3,[0-9,]*,80", "Alltoallv,MPI,3,[0-9,]*,144",
        "Allgather,MPI,3,[0-9,]*,48", "Gather,MPI,3,[0-9,]*,16", "Send,MPI,3,[0-9,]*,",
        "Barrier,MPI,6,[0-9,]*,"})
    EXPECT_THAT(calls, ContainsRegex(std::string("MPI_") + row + "\r"));
  EXPECT_THAT(table("collectives"),
              AllOf(ContainsRegex("MPI_Allreduce,MPI,\"ranks 0, 1, 2\",3,15(,[0-9]+){4},1,"),
                    HasSubstr("MPI_Barrier,MPI,\"ranks 0, 2\",2,2,"),
                    HasSubstr("MPI_Barrier,MPI,\"ranks 0, 1\",2,2,"),
                    HasSubstr("MPI_Barrier,MPI,rank 2,1,1,")));
  EXPECT_THAT(table("advice"), ContainsRegex("\n1,late_rank,[^\n]*They wait for rank 1 "));
}

TEST_P(EachMpi, IsLeftAloneOnRequest) {
  ASSERT_EQ(record(on_three_ranks(cases_), "--no-mpi").status.code, 0);
  EXPECT_THAT(table("kernel_times"), HasSubstr("step,15,"));
  EXPECT_THAT(table("library_calls"), Not(HasSubstr("MPI_")));
}

TEST_P(EachMpi, HasItsCallsRecordedFromFortran) {
  REQUIRE_TOOL("gfortran");
  const std::string program = folder_ / "sum";
  const std::string source = PROJECT_FOLDER "/tests/collect/mpi/program/sum.f90";
  const std::string driver = FAKE_CUDA "/libcuda.so.1";
  const Captured built = run({"mpif90." + GetParam(), source, driver, "-o", program});
  ASSERT_EQ(built.status.code, 0) << built.err;
  const Captured recorded = record(on_three_ranks(program));
  ASSERT_EQ(recorded.status.code, 0) << recorded.err;
  EXPECT_THAT(table("library_calls"), ContainsRegex("MPI_Allreduce,MPI,3,[0-9,]*,144\r"));
}

TEST_P(EachMpi, IsFollowedInALocalLibraryWithoutRunningItsInitializerEarly) {
  const std::string source = PROJECT_FOLDER "/tests/collect/mpi/program/early.c";
  const std::string driver = FAKE_CUDA "/libcuda.so.1";
  const std::string first = folder_ / "first.so";
  const std::string second = folder_ / "second.so";
  const std::string program = folder_ / "early";
  const std::string mpicc = "mpicc." + GetParam();
  for (const Words& command :
       {Words{"gcc", "-DFIRST", "-shared", "-fPIC", source, driver, "-o", first},
        Words{mpicc, "-DSECOND", "-shared", "-fPIC", source, first, "-o", second},
        Words{"gcc", source, "-ldl", "-o", program}})
    ASSERT_EQ(run(command).status.code, 0);
  const Captured recorded =
      record({"mpirun." + GetParam(), "-n", "2", "env", "LIBRARY=" + second, program});
  ASSERT_EQ(recorded.status.code, 0) << recorded.err;
  EXPECT_THAT(table("collectives"), HasSubstr("MPI_Barrier,MPI,\"ranks 0, 1\",2,2,"));
}

constexpr int kMissing = 77;

TEST_F(Communicating, NcclGivesTheSizeOfItsCall) {
  if (record({CASES_FOLDER "/nccl_cases", NCCL_LIBRARY}).status.code == kMissing)
    GTEST_SKIP() << "the toolkit has no NCCL";
  EXPECT_THAT(table("library_calls"), ContainsRegex("ncclAllReduce,NCCL,1,[0-9,]*,4000\r"));
}

TEST_F(Communicating, PayloadsEndRangesAndNameCommunicators) {
  if (record({CASES_FOLDER "/nccl_cases"}).status.code == kMissing)
    GTEST_SKIP() << "the toolkit's NVTX has no payloads";
  EXPECT_THAT(table("library_calls"), ContainsRegex("ncclAllReduce,NCCL,1,[0-9,]*,4096\r"));
  EXPECT_THAT(table("intervals"),
              AllOf(HasSubstr("communicator 0000000000000abc"), Not(HasSubstr("still open"))));
}

}  // namespace
}  // namespace warpglass::test
