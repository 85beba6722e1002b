// `capture`, `replay` and `explain`, with the real collector on a fake driver that computes.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "base/files.h"
#include "format/capture/capture_file.h"
#include "support/scratch_folder.h"
#include "support/tools.h"

namespace warpglass::test {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using Words = std::vector<std::string>;

class Capturing : public testing::Test {
 protected:
  Capturing() { fs::create_directory(temporary_); }
  ~Capturing() override {
    EXPECT_TRUE(fs::is_empty(temporary_)) << "captures were left behind";
    for (const char* hardware : {"gpu", "sampler"})
      unlink(
          fmt::format("/tmp/warpglass-{}-{}-{}.lock", getuid(), hardware, environment_["FAKE_BUS"])
              .c_str());
  }

  // It runs in the scratch folder, without a terminal, and with `input` on stdin.
  Captured warpglass(Words words, const std::string& input = "") {
    std::ofstream(folder_ / "input") << input;
    words.insert(words.begin(),
                 {"setsid", "-w", "timeout", "-sKILL", "60", "sh", "-c",
                  R"(cd "$0" && exec "$@" <input)", folder_.path(), WARPGLASS_PROGRAM});
    return run_captured({words, environment_});
  }

  Captured capture(const char* scenario, Words flags = {}, const std::string& input = "") {
    flags.insert(flags.begin(), "capture");
    flags.insert(flags.end(), {"--", CAPTURE_CASES, scenario});
    return warpglass(flags, input);
  }

  format::capture::Capture saved(const std::string& name = "run.wgk") {
    return format::capture::CaptureReader(folder_ / name).capture();
  }

  // Gives the tables.
  json replay(int status, Words flags = {}) {
    flags.insert(flags.begin(), {"replay", "run.wgk", "--json"});
    const Captured run = warpglass(flags);
    EXPECT_EQ(run.status.code, status) << run.err << run.out;
    return json::parse(run.out)["tables"];
  }

  json report() { return json::parse(warpglass({"report", "run.wgp", "--json"}).out)["tables"]; }

  static std::string cubin(const char* kernel) {
    return fmt::format(KERNEL_FOLDER "/{}.cubin", kernel);
  }

  ScratchFolder folder_;
  std::string temporary_ = folder_ / "tmp";
  std::map<std::string, std::string> environment_{{"LD_LIBRARY_PATH", FAKE_CUDA},
                                                  {"TMPDIR", temporary_},
                                                  {"FAKE_BUS", "fake" + std::to_string(getpid())}};
};

TEST_F(Capturing, SavesWhatALaunchCanReachForItsOwnerAlone) {
  const Captured run = capture("once");
  EXPECT_EQ(run.out, "cell 7\n") << run.err;
  EXPECT_THAT(run.err, HasSubstr("Captured launch 1, grow<<<1000, 1>>>"));
  EXPECT_EQ(fs::status(folder_ / "run.wgk").permissions(),
            fs::perms::owner_read | fs::perms::owner_write);
  EXPECT_EQ(saved().memory_bytes(), (5 << 20) + 8192) << "the cells and the variable";
  EXPECT_LT(fs::file_size(folder_ / "run.wgk"), 10'000);
  const json original = replay(0)["versions"][0];
  EXPECT_EQ(original["outcome"], "equal");
  EXPECT_EQ(original["program_ns"], 7'000'000);
  EXPECT_NEAR(original["median_ns"], 7'000'000, 10);
  EXPECT_EQ(original["changed_bytes"], 4000);
}

TEST_F(Capturing, TakesATypicalLaunchOfTheLeadingKernelUnlessLaunchesAreCounted) {
  EXPECT_EQ(capture("phases").out, "cell 1054\n");
  EXPECT_EQ(saved().launch.symbol, "grow");
  EXPECT_EQ(saved().duration_ns, 50'000'000);
  capture("phases", {"--kernel=^grow$", "--launch-skip=2", "--launch-count=2"});
  EXPECT_EQ(saved().duration_ns, 1'000'000);
  EXPECT_EQ(saved("run.2.wgk").number, 4);
  EXPECT_FALSE(fs::exists(folder_ / "run.3.wgk"));
}

TEST_F(Capturing, FollowsPointersInMemoryAndMovesThoseToVariables) {
  for (const char* scenario : {"pointer", "variable"}) {
    capture(scenario);
    const json original = replay(0)["versions"][0];
    EXPECT_EQ(original["outcome"], "equal") << scenario;
    EXPECT_EQ(original["changed_bytes"], 400) << scenario;
  }
}

TEST_F(Capturing, RunsEachNodeOfAGraphOnceAndSavesWhatItsNodeFound) {
  EXPECT_EQ(capture("graph").out, "cell 39\n");
  EXPECT_EQ(saved().launch.symbol, "grow");
  float first_cell = 0;
  const format::capture::CaptureReader file(folder_ / "run.wgk");
  file.read_blocks([&](size_t, format::capture::Moment moment, ByteView bytes) {
    if (moment == format::capture::Moment::kBefore) first_cell = load<float>(bytes, 0);
  });
  EXPECT_EQ(first_cell, 1) << "after the first node, and before the others";
  EXPECT_EQ(replay(0)["versions"][0]["outcome"], "equal");
}

TEST_F(Capturing, LeavesAGraphWholeIfTheDriverDoesNotTakeAnotherInItsPlace) {
  environment_["FAKE_IGNORES_SWAP"] = "1";
  const Captured run = capture("graph");
  EXPECT_EQ(run.out, "cell 39\n");
  EXPECT_EQ(run.status.code, 1);
  EXPECT_THAT(run.err, HasSubstr("its graph cannot be taken apart on this driver"));
}

TEST_F(Capturing, SaysWhyNothingWasCapturedAndKeepsOtherFiles) {
  EXPECT_THAT(capture("once", {"--kernel=absent"}).err, HasSubstr("These kernels ran: grow."));
  EXPECT_THAT(capture("once", {"-o", "notes.txt"}).err, HasSubstr("must end in .wgk"));
  std::ofstream(folder_ / "run.wgk") << "my notes";
  EXPECT_THAT(capture("once").err, HasSubstr("it exists, and is no capture"));
  EXPECT_EQ(as_text(read_file(folder_ / "run.wgk")), "my notes");
}

TEST_F(Capturing, SavesOnlyTheStartOfAnAllocationThatIsOverTheLimit) {
  capture("once", {"--max-size=4"});
  EXPECT_LE(saved().memory_bytes(), 4 << 20);
  EXPECT_THAT(saved().doubts, ElementsAre(HasSubstr("only a part of a very large allocation")));
  EXPECT_EQ(replay(0)["versions"][0]["outcome"], "equal");
}

TEST_F(Capturing, TellsAKernelsOwnVariationFromAWrongResult) {
  capture("varying");
  EXPECT_EQ(replay(0)["versions"][0]["outcome"], "varies");
  EXPECT_EQ(replay(0, {"--with", cubin("grow")})["versions"][1]["outcome"], "varies");
  EXPECT_EQ(replay(3, {"--with", cubin("grow_wrongly")})["versions"][1]["outcome"], "differs");
}

TEST_F(Capturing, TimesAndChecksAnEditedKernel) {
  capture("once");
  const json quick = replay(0, {"--with", cubin("grow_quickly")})["versions"][1];
  EXPECT_EQ(quick["outcome"], "equal");
  EXPECT_NEAR(quick["speedup"], 4, 0.01);
  const json rough = replay(3, {"--with", cubin("grow_roughly"), "--as=f32"})["differences"][0];
  EXPECT_EQ(rough["memory"], "argument 1");
  EXPECT_EQ(rough["elements"], 1000);
  EXPECT_NEAR(rough["max_error"], 0x1p-21, 1e-12);
  EXPECT_EQ(replay(0, {"--with", cubin("grow_roughly"), "--as=f32",
                       "--tolerance=1e-6"})["versions"][1]["outcome"],
            "close");
  EXPECT_EQ(replay(3, {"--grid=500"})["differences"][0]["words"], 500);
  EXPECT_EQ(replay(3, {"--grid=1200"})["differences"][0]["words"], 200);
  EXPECT_THAT(warpglass({"replay", "run.wgk", "--with", cubin("grow_quickly")}).out,
              HasSubstr("so it is 4.00 times as fast"));
}

TEST_F(Capturing, AnEditCannotPassOnTheResultsOfAnEarlierLaunch) {
  capture("repeated", {"--launch-skip=1", "--launch-count=1"});
  EXPECT_EQ(replay(0)["versions"][0]["changed_bytes"], 0);
  EXPECT_EQ(replay(3, {"--grid=900"})["differences"][0]["words"], 100);
  const Captured whole = warpglass({"replay", "run.wgk", "--with", cubin("grow_from_zero")});
  EXPECT_EQ(whole.status.code, 0);
  EXPECT_THAT(whole.out, HasSubstr("found its results in memory already"));
}

TEST_F(Capturing, CompilesAnEditedSourceAndNamesWhatDoesNotFit) {
  REQUIRE_TOOL("nvcc");
  capture("once");
  EXPECT_NEAR(replay(0, {"--with", KERNEL_SOURCE,
                         "--nvcc=-DKERNEL=grow_quickly"})["versions"][1]["speedup"],
              4, 0.01);
  std::ofstream(folder_ / "bad.cu") << "__global__ void grow() { oops; }";
  const auto error_of = [&](Words flags) {
    flags.insert(flags.begin(), {"replay", "run.wgk"});
    const Captured run = warpglass(flags);
    EXPECT_EQ(run.status.code, 1);
    return run.err;
  };
  EXPECT_THAT(error_of({"--with", "bad.cu"}),
              AllOf(HasSubstr("does not compile"), HasSubstr("oops")));
  EXPECT_THAT(error_of({"--with", cubin("set_flag")}),
              HasSubstr("has 0 parameters, and the capture has arguments for 2"));
  EXPECT_THAT(error_of({"--with", cubin("grow"), "--kernel=absent"}),
              HasSubstr("no kernel that matches --kernel"));
  EXPECT_THAT(error_of({"--with", "absent.cu"}), HasSubstr("cannot read absent.cu: No such"));
  EXPECT_THAT(warpglass({"report", "run.wgk"}).err, HasSubstr("Give it to `replay`"));
  EXPECT_THAT(error_of({"--grid", "4,"}), HasSubstr("'4,' is no size"));
}

TEST_F(Capturing, EndsAReplayThatFaultsOrHangsAndGivesTheCause) {
  capture("packed");
  EXPECT_THAT(replay(4)["versions"][0]["cause"],
              AllOf(HasSubstr("it faulted"), HasSubstr("a packed one")));
  EXPECT_EQ(capture("waits", {"--kernel=await", "--launch-count=1"}).status.code, 0);
  const json hung = replay(4, {"--timeout=0.2"})["versions"][0];
  EXPECT_EQ(hung["outcome"], "hung");
  EXPECT_THAT(hung["cause"], HasSubstr("did not end within 0.2 s. It polls memory"));
}

TEST_F(Capturing, StartsAReplayAgainWhoseAddressesAreTaken) {
  capture("once");
  environment_["FAKE_TAKEN_STARTS"] = "2";
  EXPECT_EQ(replay(0)["versions"][0]["outcome"], "equal");
  environment_["FAKE_TAKEN_STARTS"] = "9";
  EXPECT_THAT(warpglass({"replay", "run.wgk"}).err, HasSubstr("does not give the address"));
}

TEST_F(Capturing, StepsThroughLaunchesAndCalls) {
  const Captured run = capture("phases", {"--step"}, "next\nwhat\n\ncapture\nexplain\nc\n");
  EXPECT_EQ(run.out, "cell 1054\n");
  EXPECT_THAT(run.err,
              AllOf(HasSubstr("launch 1: grow_quickly<<<(8, 1, 1), (1, 1, 1), 0>>>\n  1: 0x"),
                    HasSubstr("run to the end"), HasSubstr("Launch 3 is captured"),
                    HasSubstr("warpglass report launch-4.wgp"), HasSubstr("launch 5:"),
                    Not(HasSubstr("launch 6:"))));
  EXPECT_EQ(saved().number, 3);
  EXPECT_FALSE(fs::exists(folder_ / "run.2.wgk"));
  const std::string calls = capture("once", {"--step=calls"}, "n\ncapture\nlaunch\n").err;
  EXPECT_THAT(calls, AllOf(HasSubstr("bytesize=5242880)"), HasSubstr("need a launch"),
                           Not(HasSubstr("bytesize=4096")), HasSubstr("launch 1: grow")));
}

TEST_F(Capturing, ARecordingOfAReplayHasOnlyItsLaunches) {
  capture("once");
  warpglass({"record", "--", WARPGLASS_PROGRAM, "replay", "run.wgk", "--runs=3"});
  const json kernels = report()["kernel_times"];
  ASSERT_EQ(kernels.size(), 1);
  EXPECT_EQ(kernels[0]["launches"], 3);
}

TEST_F(Capturing, ExplainRunsTheProgramOnceAndKeepsItsOwnWorkOutOfTheTimeline) {
  const Captured run =
      warpglass({"explain", "--", "sh", "-c", R"("$0" phases >>results)", CAPTURE_CASES});
  EXPECT_EQ(run.status.code, 0) << run.err;
  EXPECT_EQ(as_text(read_file(folder_ / "results")), "cell 1054\n");
  const json tables = report();
  ASSERT_EQ(tables["replays"].size(), 1);
  EXPECT_EQ(tables["replays"][0]["outcome"], "equal");
  EXPECT_EQ(tables["replays"][0]["program_ns"], 50'000'000);
  ASSERT_EQ(tables["kernel_times"].size(), 2);
  EXPECT_EQ(tables["kernel_times"][0]["launches"], 24);
  EXPECT_THAT(run.err, HasSubstr("counters for 1 launch"));
  for (const fs::path& file : fs::recursive_directory_iterator(folder_.path()))
    EXPECT_NE(file.extension(), ".wgk");
}

TEST_F(Capturing, ExplainKeepsCapturesAndRerunsOnlyOnRequest) {
  warpglass({"explain", "--keep-captures=kept", "--kernel=quickly", "--", CAPTURE_CASES, "phases"});
  EXPECT_EQ(saved("kept/kernel-1.wgk").launch.symbol, "grow_quickly");
  EXPECT_EQ(report()["kernel_times"].size(), 2) << "the filter is not for the timeline";
  EXPECT_EQ(warpglass({"explain", "kept/kernel-1.wgk"}).status.code, 0);
  EXPECT_EQ(report()["replays"][0]["kernel"], "grow_quickly");

  const Captured refused = warpglass({"explain", "--", CAPTURE_CASES, "packed"});
  EXPECT_THAT(refused.out, HasSubstr("in its replay it faulted"));
  EXPECT_THAT(refused.err, Not(HasSubstr("run 2 of the program")));
  EXPECT_THAT(warpglass({"explain", "--rerun", "--", CAPTURE_CASES, "packed"}).err,
              HasSubstr("run 2 of the program, for counters"));
}

}  // namespace
}  // namespace warpglass::test
