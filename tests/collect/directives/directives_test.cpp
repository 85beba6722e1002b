// The real collector, with real compilers and runtimes that run their regions on the host.
#include <gmock/gmock.h>

#include "base/process.h"
#include "support/scratch_folder.h"
#include "support/tools.h"

namespace warpglass::test {
namespace {

using testing::AllOf, testing::ContainsRegex, testing::HasSubstr;

class Directives : public testing::Test {
 protected:
  Captured build(std::vector<std::string> compiler, const std::string& source) {
    compiler.insert(compiler.end(),
                    {"-O2", PROJECT_FOLDER "/tests/collect/directives/program/" + source,
                     std::string(FAKE_CUDA) + "/libcuda.so.1", "-o", program_});
    return run_captured({compiler});
  }

  std::string regions(const char* libraries = "") {
    const std::string profile = folder_ / "run.wgp";
    const Captured recorded =
        run_captured({{WARPGLASS_PROGRAM, "record", "-o", profile, "--", program_},
                      {{"LD_LIBRARY_PATH", std::string(FAKE_CUDA ":") + libraries}}});
    EXPECT_EQ(recorded.status.code, 0) << recorded.err;
    return run_captured(
               {{WARPGLASS_PROGRAM, "export", profile, "--format=csv", "--table=library_calls"}})
        .out;
  }

  std::string regions_by_gcc(std::vector<std::string> compiler, const std::string& source) {
    compiler.emplace_back("-foffload=disable");
    const Captured built = build(compiler, source);
    EXPECT_EQ(built.status.code, 0) << built.err;
    return regions();
  }

  static auto has_openmp_regions() {
    return AllOf(HasSubstr("omp target enter data at scale.c:8,OpenMP,1,"),
                 HasSubstr("omp target at scale.c:11,OpenMP,3,"),
                 HasSubstr("omp target update at scale.c:15,OpenMP,1,"));
  }

 private:
  ScratchFolder folder_;
  std::string program_ = folder_ / "scale";
};

TEST_F(Directives, OfOpenAccInCHaveTheirLinesInEachVersionOfDwarf) {
  for (const char* version : {"-gdwarf-4", "-gdwarf-5"}) {
    EXPECT_THAT(regions_by_gcc({"gcc", "-fopenacc", version}, "scale.c"),
                AllOf(HasSubstr("acc enter data at scale.c:7,OpenACC,1,"),
                      HasSubstr("acc compute at scale.c:10,OpenACC,3,"),
                      HasSubstr("acc update at scale.c:14,OpenACC,1,")));
  }
}

TEST_F(Directives, OfOpenAccInFortranHaveTheirLines) {
  REQUIRE_TOOL("gfortran");
  EXPECT_THAT(regions_by_gcc({"gfortran", "-fopenacc", "-g"}, "scale.f90"),
              AllOf(HasSubstr("acc compute at scale.f90:16,OpenACC,3,"),
                    HasSubstr("acc exit data at scale.f90:22,OpenACC,1,")));
}

TEST_F(Directives, HaveAddressesWithoutDebugInformation) {
  EXPECT_THAT(regions_by_gcc({"gcc", "-fopenacc"}, "scale.c"),
              ContainsRegex("acc compute at scale\\+0x[0-9a-f]+,OpenACC,3,"));
}

TEST_F(Directives, OfGccsOpenMpHaveTheirLines) {
  EXPECT_THAT(regions_by_gcc({"gcc", "-fopenmp", "-g"}, "scale.c"), has_openmp_regions());
}

TEST_F(Directives, OfClangsOpenMpHaveTheirLines) {
  REQUIRE_TOOL("clang-22");
  if (build({"clang-22", "-fopenmp", "-fopenmp-targets=x86_64-pc-linux-gnu", "-g"}, "scale.c")
          .status.code != 0)
    GTEST_SKIP() << "Clang cannot offload: that needs liboffload-22-dev, libomp-22-dev and llvm-22";
  EXPECT_THAT(regions("/usr/lib/llvm-22/lib"), has_openmp_regions());
}

}  // namespace
}  // namespace warpglass::test
