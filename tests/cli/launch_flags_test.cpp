// --kernel and --launch, in each form on each verb.
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <set>
#include <sstream>

#include "analysis/calls/profile_builder.h"
#include "analysis/kernel_labels.h"
#include "base/files.h"
#include "base/names.h"
#include "base/process.h"
#include "format/limiter/limiter_records.h"
#include "format/measurement_records.h"
#include "profile/timeline/timeline.h"
#include "profile/timeline/whole_timeline.h"

namespace warpglass::test {
namespace {

using nlohmann::json;
using testing::ElementsAre;
using testing::HasSubstr;
using Words = std::vector<std::string>;
using Launches = std::set<std::string>;  // each as PROCESS/CONTEXT/LAUNCH

std::string committed(const std::string& path) { return PROJECT_FOLDER "/" + path; }

Captured run_verb(Words words, const Words& flags = {}) {
  words.insert(words.begin(), WARPGLASS_PROGRAM);
  words.insert(words.end(), flags.begin(), flags.end());
  return run_captured({words});
}

json report_with(const std::string& profile, const Words& flags) {
  const Captured run = run_verb({"report", profile, "--json"}, flags);
  EXPECT_EQ(run.status.code, 0) << run.err;
  return json::parse(run.out);
}

const json& rows_of(const json& report, const char* table) { return report.at("tables").at(table); }

std::set<std::string> kernels_in(const json& report, const char* table) {
  std::set<std::string> kernels;
  for (const json& row : rows_of(report, table))
    kernels.insert(as_written(row.at("kernel").get<std::string>()));
  return kernels;
}

constexpr const char* kStep = "ns::step(Particle*)";
constexpr const char* kApply = "void (anonymous namespace)::apply<void (*)(int)>(int)";
constexpr const char* kLibrary =
    "void at::native::vectorized_elementwise_kernel<4, at::native::CUDAFunctor_add<float>, "
    "std::array<char*, 3ul> >(int)";

class LaunchFlags : public testing::Test {
 protected:
  // Two processes launch step, apply, step and a library's kernel. Later launches take longer.
  LaunchFlags() {
    for (const uint32_t process : {0, 1}) {
      ProfileBuilder builder;
      builder.process.pid += process;
      builder.events_in_run = 2;
      uint64_t ns = 100 + 10 * process;
      for (const char* kernel : {kStep, kApply, kStep, kLibrary}) {
        builder.launch_warp({{10 * ns, start(kernel)},
                             {10 * ns + 10, call(kernel, "f")},
                             {10 * ns + 20, ret("f")},
                             {10 * ns + 30, exit_in(kernel), 0xffff},
                             {11 * ns, exit_in(kernel), 0xffff0000}});
        ns += 100;
      }
      builder.write(profile_ / (std::to_string(process) + ".wgc"));
    }
  }

  [[nodiscard]] Words verb(const std::string& name) const {
    if (name == "report") return {name, profile_.path(), "--json"};
    if (name == "view") return {name, profile_.path(), "-o", out_ / "threads.png"};
    return {name, profile_.path(), "--format", "csv", "--table", "timeline"};
  }

  [[nodiscard]] Launches reported(const Words& flags) const {
    const json report = report_with(profile_.path(), flags);
    EXPECT_EQ(rows_of(report, "losses"), json::array());
    Launches launches;
    for (const json& row : rows_of(report, "launches")) {
      launches.insert(row["process"].dump() + "/" + row["context"].dump() + "/" +
                      row["launch"].dump());
    }
    uint64_t calls = 0;
    for (const json& row : rows_of(report, "functions")) {
      if (row.at("function") == "f") calls += row.at("calls").get<uint64_t>();
    }
    EXPECT_EQ(calls, 32 * launches.size());
    return launches;
  }

  [[nodiscard]] Launches exported(const Words& flags) const {
    std::istringstream lines(run_verb(verb("export"), flags).out);
    Launches launches;
    for (std::string line; std::getline(lines, line);) {
      std::ranges::replace(line, ',', '/');
      if (!line.starts_with("process")) launches.insert(line.substr(0, 5));
    }
    return launches;
  }

  [[nodiscard]] Bytes drawn(const Words& flags) const {
    EXPECT_EQ(run_verb(verb("view"), flags).status.code, 0);
    return read_file(out_ / "threads.png");
  }

  void expect_choice(const Words& flags, const Launches& launches, const char* longest) const {
    SCOPED_TRACE(flags[0] + " " + flags[1]);
    EXPECT_EQ(reported(flags), launches);
    EXPECT_EQ(exported(flags), launches);
    EXPECT_TRUE(drawn(flags) == drawn({"--launch", longest}));
  }

  ScratchFolder profile_;
  ScratchFolder out_;
};

// The tests below tell by the picture which launch `view` chose.
TEST_F(LaunchFlags, EachLaunchHasAPictureOfItsOwn) {
  std::set<Bytes> pictures;
  for (const char* launch : {"0/1/1", "0/1/3", "0/1/4", "1/1/1", "1/1/2", "1/1/3", "1/1/4"}) {
    EXPECT_TRUE(pictures.insert(drawn({"--launch", launch})).second) << launch;
  }
}

TEST_F(LaunchFlags, EachFormOfLaunchChoosesTheSameInEachVerb) {
  expect_choice({"--launch", "2"}, {"0/1/2", "1/1/2"}, "1/1/2");
  expect_choice({"--launch", "2-3"}, {"0/1/2", "0/1/3", "1/1/2", "1/1/3"}, "1/1/3");
  expect_choice({"--launch", "4-"}, {"0/1/4", "1/1/4"}, "1/1/4");
  expect_choice({"--launch", "-1"}, {"0/1/1", "1/1/1"}, "1/1/1");
  expect_choice({"--launch", "0/1/3"}, {"0/1/3"}, "0/1/3");
  expect_choice({"--launch", "0/0-/3-"}, {"0/1/3", "0/1/4"}, "0/1/4");
  expect_choice({"--launch", "0/1/-2", "--kernel", "step"}, {"0/1/1"}, "0/1/1");
}

TEST_F(LaunchFlags, EachFormOfKernelChoosesTheSameInEachVerb) {
  for (const char* step : {"step", "^ns::s.*p$", "absent|step", kStep, "_ZN2ns4stepEP8Particle"}) {
    expect_choice({"--kernel", step}, {"0/1/1", "0/1/3", "1/1/1", "1/1/3"}, "1/1/3");
  }
  for (const std::string& apply : Words{kApply, analysis::short_name(kApply)}) {
    expect_choice({"--kernel", apply}, {"0/1/2", "1/1/2"}, "1/1/2");
  }
  for (const std::string& library : Words{kLibrary, analysis::short_name(kLibrary),
                                          analysis::short_name(kLibrary, 30) + " #2"}) {
    expect_choice({"--kernel", library}, {"0/1/4", "1/1/4"}, "1/1/4");
  }
}

TEST_F(LaunchFlags, EachVerbNamesAMistakeAndListsWhatIsThere) {
  const std::vector<std::tuple<Words, int, std::string>> mistakes{
      {{"--kernel", "absent"}, 1, "matches --kernel 'absent'.\n  The kernels are ns::step, apply<"},
      {{"--launch", "9"}, 1, "matches --launch 9.\n  The launches are 0/1/1-4, 1/1/1-4."},
      {{"--kernel", "step", "--launch", "2"}, 1, "--kernel are 0/1/1, 0/1/3, 1/1/1, 1/1/3."},
      {{"--launch", "0/1"}, 2, "--launch: cannot use '0/1'"},
      {{"--launch", "3-2"}, 2, "a rising range"},
      {{"--kernel", "a("}, 2, "--kernel 'a(' is not a regular expression"}};
  for (const char* name : {"report", "view", "export"}) {
    for (const auto& [flags, status, message] : mistakes) {
      const Captured run = run_verb(verb(name), flags);
      EXPECT_EQ(run.status.code, status) << name;
      EXPECT_THAT(run.err, HasSubstr(message)) << name;
      EXPECT_EQ(run.out, "");
    }
  }
}

TEST_F(LaunchFlags, DiffTakesLabels) {
  const Captured run =
      run_verb({"diff", profile_.path(), profile_.path(), "--json", "--kernel",
                analysis::short_name(kLibrary), "--new-kernel", analysis::short_name(kApply)});
  EXPECT_EQ(run.status.code, 0) << run.err;
  EXPECT_THAT(run.out, testing::AllOf(HasSubstr("CUDAFunctor_add"), HasSubstr("apply<"),
                                      testing::Not(HasSubstr("ns::step"))));
}

TEST(ChosenReport, FindsALaunchWhoseRecordAKillLost) {
  ProfileBuilder builder;
  for (const char* kernel : {"a", "b"})
    builder.launch_warp({{0, start(kernel)}, {9, exit_in(kernel)}});
  builder.launches.pop_back();
  builder.ended = false;
  const ScratchFolder profile;
  builder.write(profile / "a.wgc");
  EXPECT_THAT(kernels_in(report_with(profile.path(), {"--launch", "2"}), "launches"),
              ElementsAre("b"));
}

TEST(ChosenReport, HasTheCountersAndSamplesOfOneKernel) {
  const std::string profile = committed("examples/recordings/bottlenecks.wgp");
  const json by_name = report_with(profile, {"--kernel", "^chains_spilled$"});
  for (const char* table : {"launches", "verdicts", "source_kernels"}) {
    EXPECT_THAT(kernels_in(by_name, table), ElementsAre("chains_spilled")) << table;
  }
  const json by_number =
      report_with(profile, {"--launch", rows_of(by_name, "launches").at(0).at("launch").dump()});
  EXPECT_EQ(by_number.at("tables"), by_name.at("tables"));
  EXPECT_THAT(by_number.dump(), HasSubstr("are sums over all launches of their kernels"));
}

TEST(ChosenReport, NarrowsNsightComputesOutput) {
  const std::string file = committed("tests/rules/fixtures/ncu-bottlenecks.csv");
  const json launches = rows_of(report_with(file, {"--launch", "2-3"}), "launches");
  const json expected = rows_of(report_with(file, {}), "launches");
  ASSERT_GT(expected.size(), launches.size());
  const auto kernels_of = [](const json& rows) {
    Words kernels;
    for (const json& row : rows) {
      if (row.at("launch") == 2 || row.at("launch") == 3) kernels.push_back(row.at("kernel"));
    }
    return kernels;
  };
  EXPECT_EQ(kernels_of(launches), kernels_of(expected));
  EXPECT_EQ(launches.size(), kernels_of(expected).size());
}

TEST(ChosenReport, NarrowsLimiterRunsAndValuesBySm) {
  ProfileBuilder builder;
  builder.process.task = format::Task::kLimiter;
  std::vector<Chunk> chunks = builder.chunks();
  uint64_t number = 0;
  for (const char* kernel : {"first", "second"}) {
    const format::LimiterRun run{.symbol = kernel, .launch = ++number, .declined = "it waits"};
    const format::SmCounts counts{1, kernel, {{"sm__cycles_active.sum", {1, 2}}}};
    chunks.insert(chunks.end() - 1, {{format::ChunkType::kLimiter, encode(run)},
                                     {format::ChunkType::kSmCounts, encode(counts)}});
  }
  const ScratchFolder profile;
  write_chunks(profile / "a.wgc", chunks);
  for (const char* table : {"limiter", "sm_metrics"}) {
    EXPECT_THAT(kernels_in(report_with(profile.path(), {"--kernel", "sec"}), table),
                ElementsAre("second"));
  }
  EXPECT_THAT(kernels_in(report_with(profile.path(), {"--launch", "1"}), "limiter"),
              ElementsAre("first"));
}

TEST(ChosenReport, KeepsATimelinesFiguresForTheWholeProgram) {
  const std::string profile = committed("tests/analysis/timeline/pytorch/training-1.wgp");
  const Words label{"--kernel", "cudnn_generated_fort_native...bprop...26_64x64x256_1x4x1...0"};
  const json whole = report_with(profile, {});
  const json chosen = report_with(profile, label);
  EXPECT_EQ(rows_of(chosen, "kernel_times"), json::array({rows_of(whole, "kernel_times").at(1)}));
  EXPECT_EQ(rows_of(chosen, "launches").size(), 24U);
  EXPECT_EQ(rows_of(chosen, "gpus"), rows_of(whole, "gpus"));
  EXPECT_THAT(run_verb({"report", profile}, label).out, HasSubstr("2,491 launches of 62 kernels"));

  EXPECT_THAT(run_verb({"report", profile, "--launch", "1"}).err, HasSubstr("one by one"));
  const Words intervals{"export", profile, "--format", "csv", "--table", "intervals"};
  EXPECT_THAT(run_verb(intervals, label).out,
              testing::AllOf(HasSubstr("flash_bprop"), testing::Not(HasSubstr("flash_fprop"))));
  EXPECT_THAT(run_verb(intervals, {"--kernel", "absent"}).err, HasSubstr("The kernels are"));
}

TEST(KernelLabel, ChoosesItsKernelAtEveryWidth) {
  const profile::Profile opened =
      profile::open_profile(committed("tests/analysis/timeline/pytorch/training-1.wgp"));
  const profile::timeline::Timeline& timeline = profile::timeline::timeline_of(opened);
  std::set<std::string_view> unique;
  timeline.visit_launches(
      [&](const auto& launch) { unique.insert(timeline.names[launch.kernel.name]); });
  const std::vector<std::string_view> names(unique.begin(), unique.end());
  ASSERT_EQ(names.size(), 62U);
  for (size_t width = 16; width <= 120; width += 4) {
    const std::vector<std::string> labels = analysis::short_names(names, width);
    for (size_t at = 0; at < names.size(); ++at) {
      EXPECT_TRUE(profile::kernel_test(labels[at])(std::string(names[at]))) << labels[at];
    }
  }
}

TEST(KernelLabel, NeedsWholeWordsInTheirOrder) {
  EXPECT_TRUE(is_label_of("vectorized_elementwise_kernel<CUDAFunctor_add, float, ...>", kLibrary));
  EXPECT_TRUE(is_label_of("vector...kernel<CUDAF...add, ...>", kLibrary));
  for (const char* other : {"elementwise_kernel<CUDAFunctor_add, ...>",
                            "vectorized_elementwise_kernel<CUDAFunctor, ...>",
                            "vectorized_elementwise_kernel<float, CUDAFunctor_add, ...>",
                            "^vectorized...kernel", "<...>"}) {
    EXPECT_FALSE(is_label_of(other, kLibrary)) << other;
  }
}

}  // namespace
}  // namespace warpglass::test
