// The verbs that record and rewrite, as far as they go without a GPU.
#include <gmock/gmock.h>

#include "base/files.h"
#include "base/process.h"
#include "format/chunk_file.h"
#include "images/images.h"
#include "support/scratch_folder.h"

namespace warpglass {
namespace {

namespace fs = std::filesystem;
using ::testing::AllOf;
using ::testing::HasSubstr;

class CommandLine : public ::testing::Test {
 protected:
  static Captured warpglass(std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), WARPGLASS_PROGRAM);
    return run_captured({arguments});
  }

  Captured record(const std::vector<std::string>& rest) {
    std::vector<std::string> arguments{"record", "--calls", "-o", profile};
    arguments.insert(arguments.end(), rest.begin(), rest.end());
    return warpglass(arguments);
  }

  // A script that stands in for a CUDA program by writing where the collector would.
  Captured record_a_copy_named(const std::string& name) {
    return record(
        {"--", "sh", "-c", R"(cp "$0"/*.wgc "$WARPGLASS_PROFILE/$1")", EXAMPLE_RECORDING, name});
  }

  test::ScratchFolder folder;
  std::string profile = folder / "my run.wgp";
};

TEST_F(CommandLine, RecordPassesOnArgumentsOutputAndStatus) {
  const Captured run = record({"--", "sh", "-c", R"(printf '%s|' "$@"; exit 7)", "sh", "-o", "a b",
                               "", "--", "[x,y]", "$HOME"});
  EXPECT_EQ(run.out, "-o|a b||--|[x,y]|$HOME|");
  EXPECT_EQ(run.status.code, 7);
  EXPECT_THAT(run.err, HasSubstr("nothing was recorded"));
  EXPECT_EQ(record({"--launch-skip=1", "echo", "--calls", "--", "[a]"}).out, "--calls -- [a]\n");
  EXPECT_EQ(record({"--", "sh", "-c", "kill -9 $$"}).status.code, 128 + 9);
}

TEST_F(CommandLine, RecordRefusesBadOptionsBeforeItRunsAnything) {
  const std::vector<std::pair<std::vector<std::string>, const char*>> cases{
      {{"--kernel", "a("}, "not a regular expression"},
      {{"--sample-blocks", "0"}, "not a whole number from 1"},
      {{"--launch-skip", "-1"}, "not a whole number from 0"},
      {{"--launch-count", "1.5"}, "not a whole number"},
      {{"--timeline", "--delay", "-1"}, "not a number of seconds"},
      {{"--timeline", "--duration", "0"}, "not a number of seconds"},
      {{"--timeline", "--duration", "nan"}, "not a number of seconds"},
      {{"--timeline", "--duration", "5ms"}, "not a number of seconds"},
      {{"--phases", "--calls"}, "Record one at a time"},
      {{"--buffer-size", "1000"}, "power of two from 32"}};
  for (auto [arguments, message] : cases) {
    arguments.insert(arguments.end(), {"--", "echo", "ran"});
    const Captured run = record(arguments);
    EXPECT_NE(run.status.code, 0);
    EXPECT_EQ(run.out, "");
    EXPECT_THAT(run.err, HasSubstr(message));
  }
  EXPECT_EQ(record({"--", "./no-such-program"}).status.code, 127);
  EXPECT_FALSE(fs::exists(profile));
}

TEST_F(CommandLine, RecordReplacesAProfileOnlyWithAnother) {
  EXPECT_THAT(record_a_copy_named("first.wgc").err, HasSubstr("Recorded 1 launch"));
  EXPECT_THAT(record({"--", "true"}).err, HasSubstr("still holds the earlier run"));
  EXPECT_TRUE(fs::exists(profile + "/first.wgc"));
  record_a_copy_named("second.wgc");
  EXPECT_THAT(std::vector<fs::path>(fs::directory_iterator(profile), {}),
              testing::UnorderedElementsAre(profile + "/second.wgc", profile + "/.runs",
                                            testing::Property(&fs::path::extension, ".wgs")));
}

TEST_F(CommandLine, RecordKeepsTheFileOfARankThatHasEnded) {
  for (const char* rank : {"0", "1"}) {
    run_captured({{WARPGLASS_PROGRAM, "record", "-o", profile, "--", "sh", "-c",
                   R"(cp "$0"/*.wgc "$WARPGLASS_PROFILE/$PMI_RANK.wgc")", EXAMPLE_RECORDING},
                  {{"PMI_RANK", rank}, {"PMI_SIZE", "2"}}});
  }
  EXPECT_EQ(format::list_chunk_files(profile).size(), 2U);
}

TEST_F(CommandLine, RecordTellsOpenMpiWhatToGiveOtherHosts) {
  const std::string mpirun = folder / "mpirun";
  write_file(mpirun,
             view_of("#!/bin/sh\ncat \"${OMPI_MCA_mca_base_envar_file_prefix:-/dev/null}\""));
  fs::permissions(mpirun, fs::perms::owner_all);
  EXPECT_THAT(record({"--", mpirun, "--hostfile", "hosts"}).out,
              AllOf(HasSubstr("-x CUDA_INJECTION64_PATH\n"), HasSubstr("-x WARPGLASS_PROFILE\n")));
  EXPECT_EQ(record({"--", mpirun, "-n", "2"}).out, "");
}

TEST_F(CommandLine, RecordLeavesAFolderOfOtherFilesAlone) {
  fs::create_directory(profile);
  write_file(profile + "/thesis.tex", view_of("text"));
  EXPECT_THAT(record({"--", "true"}).err, HasSubstr("holds other files, such as thesis.tex"));
  EXPECT_TRUE(fs::exists(profile + "/thesis.tex"));
}

TEST_F(CommandLine, InstrumentWritesACubinAndSaysWhetherItsProbesHaveRun) {
  const std::string output = folder / "out.cubin";
  const Captured hopper =
      warpglass({"instrument", test::image_path("whole_90.cubin"), "-o", output});
  EXPECT_EQ(hopper.status.code, 0);
  EXPECT_THAT(hopper.err, AllOf(HasSubstr("in 2 kernels"), Not(HasSubstr("never run"))));
  const Bytes written = read_file(output);
  EXPECT_GT(written.size(), test::read_image("whole_90.cubin").size());

  const std::string second = folder / "second.cubin";
  write_file(second, view_of("earlier"));
  EXPECT_EQ(warpglass({"instrument", output, "-o", second}).status.code, 1);
  EXPECT_EQ(read_file(second).size(), 7U);
  EXPECT_EQ(warpglass({"instrument", test::image_path("whole_90.cubin"), "-o", "-"}).out,
            std::string(written.begin(), written.end()));
  EXPECT_THAT(warpglass({"instrument", test::image_path("whole_75.cubin"), "-o", output}).err,
              HasSubstr("sm_75 have never run"));
}

TEST_F(CommandLine, DoctorCoversEachNeed) {
  const Captured run = warpglass({"doctor"});
  EXPECT_THAT(run.out,
              AllOf(HasSubstr("ok    collector"), HasSubstr(" driver "), HasSubstr(" GPU"),
                    HasSubstr(" CUPTI "), HasSubstr(" nvdisasm "), HasSubstr(" permissions ")));
  EXPECT_EQ(run.status.code == 0, run.out.find("can work here") != std::string::npos);
}

TEST_F(CommandLine, TheCollectorExportsOnlyItsEntryPoints) {
  const fs::path collector =
      fs::path(WARPGLASS_PROGRAM).parent_path() / "../lib/warpglass/libwarpglass_collect.so";
  EXPECT_THAT(
      run_captured({{"nm", "-D", "--defined-only", "-j", collector}}).out,
      testing::MatchesRegex(
          "InitializeInjection\nInitializeInjectionNvtx2\nInitializeInjectionNvtxExtension\n"
          "acc_register_library\nompt_start_tool\n(warpglass_[a-z_]+\n)*"));
}

}  // namespace
}  // namespace warpglass
