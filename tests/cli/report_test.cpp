// `report` and `export`, as a user runs them.
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <sstream>

#include "analysis/calls/profile_builder.h"
#include "analysis/wording.h"
#include "base/files.h"
#include "base/process.h"
#include "format/chunk_file.h"

namespace warpglass::test {
namespace {

using nlohmann::json;
using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

class CommandLine : public testing::Test {
 protected:
  CommandLine() { std::filesystem::create_directory(profile_); }

  // Two threads, of which the second calls each of `callees` for 30 ns.
  void write_profile(const std::vector<std::string>& callees = {"_Z1fif"}) {
    std::vector<Step> steps{{0, start("k"), 3}};
    int nth = 0;
    for (const std::string& callee : callees) {
      steps.push_back({steps.back().time_ns + 10, call("k", callee, nth++), 2});
      steps.push_back({steps.back().time_ns + 30, ret(callee), 2});
    }
    steps.push_back({steps.back().time_ns + 10, exit_in("k"), 3});
    builder_.launch_warp(steps);
    builder_.write(file_);
  }

  static Captured warpglass(std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), WARPGLASS_PROGRAM);
    return run_captured({arguments});
  }

  Captured csv(const std::string& table) {
    return warpglass({"export", profile_, "--format", "csv", "--table", table});
  }

  static void expect_failure(const Captured& run, int code, const std::string& message) {
    EXPECT_EQ(run.status.code, code);
    EXPECT_THAT(run.err, AllOf(StartsWith("warpglass: "), HasSubstr(message)));
    EXPECT_EQ(run.out, "");
  }

  static void expect_page_width(const std::string& text) {
    std::istringstream lines(text);
    for (std::string line; std::getline(lines, line);) {
      EXPECT_LE(analysis::text_width(line), 100U) << line;
    }
  }

  ScratchFolder folder_;
  std::string profile_ = folder_ / "run.wgp";
  std::string file_ = profile_ + "/1.wgc";
  ProfileBuilder builder_;
};

TEST_F(CommandLine, ReportHasItsSectionsInOrder) {
  builder_.ended = false;
  write_profile({"f", "f"});
  const Captured run = warpglass({"report", profile_});
  EXPECT_EQ(run.status.code, 0);
  EXPECT_THAT(run.out, ContainsRegex("\nLosses: this profile is incomplete\n.*\nAdvice.*\n.*"
                                     "\nLaunches\n.*\nLanes.*\nWaves.*\nCall tree\n.*\nFunctions"));
  EXPECT_THAT(run.out, AllOf(HasSubstr("  f +0x10\n"), HasSubstr("  f +0x30\n")));
  expect_page_width(run.out);
}

TEST_F(CommandLine, ReportSaysWhatItLeavesOut) {
  std::vector<std::string> callees(60);
  for (size_t i = 0; i < callees.size(); ++i) callees[i] = "f" + std::to_string(i);
  for (int launch = 0; launch < 12; ++launch) write_profile(callees);
  EXPECT_THAT(warpglass({"report", profile_}).out,
              AllOf(HasSubstr("2 shorter launches: see `warpglass export --format csv --table la"),
                    HasSubstr("11 smaller nodes"), HasSubstr("36 smaller functions")));
}

TEST_F(CommandLine, JsonHasTypedRows) {
  write_profile();
  const json report = json::parse(warpglass({"report", profile_, "--json"}).out);
  EXPECT_EQ(report["schema"], 1);
  EXPECT_EQ(report["complete"], true);
  EXPECT_TRUE(report["notes"].at(0).is_string());
  EXPECT_THAT(report["findings"].at(0).at("text").get<std::string>(), HasSubstr("never launched"));
  const json& tables = report["tables"];
  EXPECT_EQ(tables["losses"], json::array());
  EXPECT_EQ(tables["launches"], json::parse(R"([{"kernel":"k", "start_ns":0, "duration_ns":50,
      "process":0, "context":1, "launch":1, "grid":"1x1x1", "block":"2x1x1", "threads":2,
      "records":4, "complete":true, "host":"host", "pid":4242, "device":"Test GPU", "id":null,
      "source":"calls", "rank":null, "gpu":null, "stream":null, "thread":null, "correlation":null,
      "call_start_ns":null, "graph":null, "node":null, "registers":null, "shared_bytes":null}])"));
  EXPECT_EQ(tables["tree"].at(1), json::parse(R"json({"kernel":"k", "node":1, "parent":0, "depth":1,
      "function":"f(int, float)", "file":null, "line":null, "offset":16, "calls":1, "warp_calls":1,
      "inclusive_ns":30, "exclusive_ns":30, "mean_active_lanes":1, "lanes_per_call":1,
      "active_ns":30, "inclusive_warp_ns":30, "exclusive_warp_ns":30, "inlined":false,
      "probe_ns":0, "folded":false})json"));
  EXPECT_EQ(tables["lanes"], json::parse(R"([{"kernel":"k", "launches":1, "duration_ns":50,
      "warp_ns":50, "mean_active_lanes":1.4, "active_share":0.04375, "finished_early_share":0.01875,
      "path_wait_share":0, "never_launched_share":0.9375, "sm_idle_share":0, "makes_calls":true,
      "untraced_ns":null}])"));
  EXPECT_EQ(tables["waves"], json::parse(R"([{"kernel":"k", "process":0, "context":1, "launch":1,
      "wave":1, "last_wave":1, "blocks":1, "first_start_ns":0, "last_start_ns":0,
      "last_end_ns":50}])"));
}

TEST_F(CommandLine, ExportsFunctionsByDefault) {
  write_profile();
  const Captured run = warpglass({"export", profile_, "--format", "csv"});
  EXPECT_EQ(run.out,
            "kernel,function,calls,warp_calls,inclusive_ns,exclusive_ns,active_ns,"
            "inclusive_warp_ns,exclusive_warp_ns,mean_active_lanes,lanes_per_call,file,line,"
            "inlined,probe_ns,folded\r\n"
            "k,\"f(int, float)\",1,1,30,30,30,30,30,1,1,,,false,0,false\r\n"
            "k,k,2,1,100,70,40,50,20,2,2,,,false,0,false\r\n");
  EXPECT_EQ(run.err, "");
  EXPECT_EQ(warpglass({"export", profile_, "--format", "csv", "-o", folder_ / "f.csv"}).out, "");
  EXPECT_THAT(read_file(folder_ / "f.csv"), testing::ElementsAreArray(run.out));
}

TEST_F(CommandLine, ExportsEachThreadAndItsTimeline) {
  write_profile({"f"});
  EXPECT_EQ(csv("timeline").out,
            "process,context,launch,block,thread,sm,time_ns,node,function,depth\r\n"
            "0,1,1,0,0,0,0,0,k,0\r\n0,1,1,0,1,0,0,0,k,0\r\n"
            "0,1,1,0,1,0,10,1,f,1\r\n0,1,1,0,1,0,40,0,k,0\r\n"
            "0,1,1,0,0,0,50,,,\r\n0,1,1,0,1,0,50,,,\r\n");
  EXPECT_EQ(
      csv("threads").out,
      "process,context,launch,block,thread,sm,start_ns,end_ns,active_ns,calls,exited,kernel\r\n"
      "0,1,1,0,0,0,0,50,20,0,true,k\r\n0,1,1,0,1,0,0,50,50,1,true,k\r\n");
}

TEST_F(CommandLine, ExportsEveryTableThatItLists) {
  builder_.ended = false;
  write_profile();
  const Captured unknown = csv("function");
  expect_failure(unknown, 1, "no table named 'function'");
  std::istringstream names(unknown.err.substr(unknown.err.rfind(':') + 1));
  std::vector<std::string> with_rows;
  for (std::string name; names >> name;) {
    name.pop_back();
    const Captured run = csv(name);
    EXPECT_EQ(run.status.code, 0) << name;
    if (std::ranges::count(run.out, '\n') >= 2) with_rows.push_back(name);
    EXPECT_THAT(run.err, HasSubstr("The profile is incomplete")) << name;
  }
  // The tables of counters and samples have only their header.
  EXPECT_THAT(with_rows, testing::IsSupersetOf({"functions", "tree", "launches", "lanes", "waves",
                                                "losses", "findings", "threads", "timeline"}));
}

TEST_F(CommandLine, AwkwardNamesStayText) {
  const std::string huge = "huge<" + std::string(4096, 'T') + ">";
  builder_.process.command = {"./app", "\x1b]0;title\a"};
  write_profile({huge, std::string(4096, 'x'), "=1+1", "say \"<b>\"", "größe", "bad\xff\xc0",
                 "red\x1b[31m\xc2\x9b", "two\nlines"});

  const std::string text = warpglass({"report", profile_}).out;
  EXPECT_THAT(text, AllOf(HasSubstr("TTT, ...>"), HasSubstr("größe"), HasSubstr("two\uFFFDlines"),
                          HasSubstr("red\uFFFD[31m\uFFFD"), Not(HasSubstr("\x1b"))));
  expect_page_width(text);

  const std::string json_text = warpglass({"report", profile_, "--json"}).out;
  EXPECT_THAT(json_text, AllOf(Not(HasSubstr("\x1b")), Not(HasSubstr("\x9b"))));
  const json report = json::parse(json_text);
  std::vector<std::string> names;
  for (const json& row : report["tables"]["functions"]) names.push_back(row["function"]);
  EXPECT_THAT(names, testing::IsSupersetOf(std::vector<std::string>{
                         huge, "=1+1", "say \"<b>\"", "größe", "bad\uFFFD\uFFFD", "two\nlines"}));

  EXPECT_THAT(csv("functions").out,
              AllOf(HasSubstr(",'=1+1,"), HasSubstr(",\"say \"\"<b>\"\"\","), HasSubstr(huge),
                    HasSubstr(",\"two\nlines\","), HasSubstr(",bad\uFFFD\uFFFD,")));
}

TEST_F(CommandLine, AnEmptyProfileMeansNoCudaCall) {
  const Captured run = warpglass({"report", profile_});
  EXPECT_EQ(run.status.code, 0);
  EXPECT_THAT(run.out, HasSubstr("The program made no CUDA call"));
}

TEST_F(CommandLine, RefusesWhatIsNoProfile) {
  write_profile();
  expect_failure(warpglass({"report", folder_ / "missing.wgp"}), 1, "No such file or directory");
  expect_failure(warpglass({"report", file_}), 1, "it is not a folder");
  expect_failure(warpglass({"report", folder_.path()}), 1, "holds no .wgc file");

  Bytes newer = read_file(file_);
  store(newer, 12, format::kFormatVersion + 1);
  write_file(file_, newer);
  expect_failure(warpglass({"report", profile_}), 1, "newer");

  write_file(folder_ / "red\x1b[31m.wgc", view_of("some other kind of file"));
  expect_failure(warpglass({"report", folder_.path()}), 1, "red?[31m.wgc is not part of");
}

TEST_F(CommandLine, UsageErrorsExitWithTwo) {
  expect_failure(warpglass({"report"}), 2, "PROFILE");
  expect_failure(warpglass({"export", profile_, "--format", "xls"}), 2, "xls");
  EXPECT_EQ(warpglass({"--version"}).out, "warpglass " WARPGLASS_VERSION "\n");
}

TEST_F(CommandLine, AFailedWriteIsAnError) {
  write_profile(std::vector<std::string>(100, std::string(4096, 'x')));
  const auto export_to = [&](const std::string& path) {
    return warpglass({"export", profile_, "--format", "csv", "-o", path});
  };
  expect_failure(export_to("/dev/full"), 1, "No space left");
  expect_failure(export_to(folder_ / "missing/f.csv"), 1, "cannot write");
  // As with other filters, a reader that stops early ends it quietly, but not with success. The
  // output is larger than a pipe's buffer.
  const Captured cut_short =
      run_captured({{"bash", "-o", "pipefail", "-c",
                     R"(env --default-signal=PIPE "$0" report --json "$1" | true)",
                     WARPGLASS_PROGRAM, profile_}});
  EXPECT_EQ(cut_short.status.code, 141);
  EXPECT_EQ(cut_short.err, "");
}

}  // namespace
}  // namespace warpglass::test
