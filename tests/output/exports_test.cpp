// `export`, as a user runs it, read back by decoders that share no code with it.
#include <fcntl.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <random>

#include "analysis/calls/profile_builder.h"
#include "analysis/calls/ranges.h"
#include "analysis/declare_table.h"
#include "analysis/tables.h"
#include "base/error.h"
#include "base/process.h"
#include "output/export/sqlite.h"
#include "output/readers.h"
#include "view/profiles/profiles.h"

namespace warpglass::test {
namespace {

namespace fs = std::filesystem;
using analysis::TreeRow;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using Words = std::vector<std::string>;

ByPath tree_column(const analysis::Report& report, uint64_t analysis::CallTotals::*column) {
  std::map<profile::NodeId, std::string> paths;
  ByPath values;
  for (const analysis::KernelAnalysis& kernel : report.kernels()) {
    for (const TreeRow& row : kernel.tree) {
      paths[row.node] = path_step(row.depth == 0 ? "" : paths.at(row.parent), row.function->name,
                                  row.depth == 0 ? 0 : row.call_site->source.line);
      if (row.*column != 0) values[paths[row.node]] += row.*column;
    }
  }
  return values;
}

class Export : public testing::Test {
 protected:
  Export() { fs::create_directory(profile_); }

  // Two launches that overlap, each of two blocks of two threads. A block takes 100 ns, of which
  // its second thread spends 20 to 80 in `callee`, and 40 to 50 in g.
  void write_profile(const std::string& callee = "f") {
    for (const uint64_t launch : {0, 1}) {
      const std::string kernel = launch == 0 ? "k" : "other";
      builder_.launch(kernel, 2, 2);
      for (const uint32_t block : {1, 0}) {
        const uint64_t t = 150 * launch + 100 * block;
        builder_.warp({{t, start(kernel), 3},
                       {t + 20, call(kernel, callee), 2},
                       {t + 40, call(callee, "g"), 2},
                       {t + 50, ret("g"), 2},
                       {t + 80, ret(callee), 2},
                       {t + 100, exit_in(kernel), 3}},
                      block, 5);
      }
    }
    save();
  }

  void save() { builder_.write(profile_ + "/1.wgc"); }

  [[nodiscard]] Words command(const std::string& format, const Words& flags) const {
    Words words{WARPGLASS_PROGRAM, "export", profile_, "--format", format};
    words.insert(words.end(), flags.begin(), flags.end());
    return words;
  }

  // Into the scratch folder, under the format's name.
  Captured run(const std::string& format, Words flags = {}) {
    flags.insert(flags.end(), {"-o", folder_ / format});
    return run_captured({command(format, flags)});
  }

  std::string exported(const std::string& format, const Words& flags = {}) {
    const Captured result = run(format, flags);
    EXPECT_EQ(result.status.code, 0) << result.err;
    told_ = result.err;
    return folder_ / format;
  }

  static void expect_refusal(const Captured& result, int code, const std::string& message) {
    EXPECT_EQ(result.status.code, code) << result.err;
    EXPECT_THAT(result.err, HasSubstr(message));
  }

  // Each file under the scratch folder.
  [[nodiscard]] std::map<std::string, Bytes> files() const {
    std::map<std::string, Bytes> found;
    for (const auto& entry : fs::recursive_directory_iterator(folder_.path())) {
      found[entry.path()] = entry.is_directory() ? Bytes() : read_file(entry);
    }
    return found;
  }

  const Words binary_formats_{"hpctoolkit", "perfetto", "pprof", "sqlite"};
  ScratchFolder folder_;
  std::string profile_ = folder_ / "run.wgp";
  ProfileBuilder builder_;
  std::string told_;
};

TEST_F(Export, PprofHasTheTreeOfARealRecording) {
  profile_ = EXAMPLE_RECORDING;
  const analysis::Report report(profile_);
  const auto totals = read_pprof(exported("pprof"));
  EXPECT_EQ(totals.at("calls"), tree_column(report, &TreeRow::calls));
  EXPECT_EQ(totals.at("warp_calls"), tree_column(report, &TreeRow::warp_calls));
  EXPECT_EQ(totals.at("time"), tree_column(report, &TreeRow::exclusive_ns));
  EXPECT_EQ(totals.at("active_time"), tree_column(report, &TreeRow::active_ns));
  EXPECT_EQ(totals.at("warp_time"), tree_column(report, &TreeRow::exclusive_warp_ns));
}

TEST_F(Export, HpctoolkitHasEveryThreadOfARealRecording) {
  profile_ = EXAMPLE_RECORDING;
  const analysis::Report report(profile_);
  const HpctoolkitDatabase database = read_hpctoolkit(exported("hpctoolkit"));
  EXPECT_EQ(told_, "");
  const ByPath calls = tree_column(report, &TreeRow::calls);
  const ByPath exclusive_ns = tree_column(report, &TreeRow::exclusive_ns);
  EXPECT_EQ(database.threads.size(), report.trace().launches.at(0).threads);
  EXPECT_EQ(database.summary.at("time execution"), tree_column(report, &TreeRow::inclusive_ns));
  EXPECT_EQ(database.summary.at("time function"), exclusive_ns);
  EXPECT_EQ(database.summary.at("calls lex_aware"), calls);
  EXPECT_EQ(database.summary.at("warp time execution"),
            tree_column(report, &TreeRow::inclusive_warp_ns));
  EXPECT_EQ(database.calls, calls);
  EXPECT_EQ(database.exclusive_ns, exclusive_ns);
  EXPECT_EQ(database.exclusive_ns_by_thread, exclusive_ns);
  EXPECT_EQ(database.exclusive_ns_by_context, exclusive_ns);
}

TEST_F(Export, FormatsAgreeOnAPartOfARealRecording) {
  profile_ = EXAMPLE_RECORDING;
  const Words part{"--threads", "100-499", "--time", "50us-0.2ms"};
  const PerfettoTrace trace = read_perfetto(exported("perfetto", part));
  const HpctoolkitDatabase database = read_hpctoolkit(exported("hpctoolkit", part));
  EXPECT_EQ(trace.threads.size(), database.threads.size());
  EXPECT_EQ(trace.exclusive_ns, database.exclusive_ns);
  uint64_t total_ns = 0;
  for (const auto& [path, ns] : trace.exclusive_ns) total_ns += ns;
  EXPECT_GT(total_ns, 0U);
  EXPECT_EQ(query(exported("sqlite", part),
                  "SELECT count(*), sum(min(end_ns, 200000) - max(start_ns, 50000)) FROM threads"),
            fmt::format("{}|{}\n", trace.threads.size(), total_ns));
}

TEST_F(Export, PerfettoHasASliceForEachCallAndLaunch) {
  write_profile();
  const analysis::Report report(profile_);
  const PerfettoTrace trace = read_perfetto(exported("perfetto"));
  EXPECT_EQ(trace.calls, tree_column(report, &TreeRow::calls));
  EXPECT_EQ(trace.exclusive_ns, tree_column(report, &TreeRow::exclusive_ns));
  ASSERT_EQ(trace.threads.size(), 8U);
  EXPECT_EQ(trace.threads[3],
            "/GPU/Launch 1: k/Block 1 (SM 5)/Warp 0 of block 1/Thread 3 (lane 1)");
  const uint64_t track = trace.launches.at(0)[0];
  EXPECT_THAT(trace.launches,
              ElementsAre(ElementsAre(track, 0, 200), ElementsAre(testing::Ne(track), 150, 350)));
}

TEST_F(Export, FoldedRecursionKeepsItsTimes) {
  std::vector<Step> steps{{0, start("k")}, {1, call("k", "f")}};
  for (int turn = 0; turn < 40; ++turn) {
    steps.push_back({steps.size(), call("f", "g")});
    steps.push_back({steps.size(), call("g", "f")});
  }
  for (int depth = 81; depth > 0; --depth)
    steps.push_back({steps.size(), ret(depth % 2 ? "f" : "g")});
  steps.push_back({steps.size(), exit_in("k")});
  builder_.launch_warp(steps);
  save();
  const analysis::Report report(profile_);
  ASSERT_TRUE(report.trace().tree.folded_recursion());
  const ByPath exclusive_ns = tree_column(report, &TreeRow::exclusive_ns);
  EXPECT_EQ(read_perfetto(exported("perfetto")).exclusive_ns, exclusive_ns);
  EXPECT_EQ(read_hpctoolkit(exported("hpctoolkit")).exclusive_ns, exclusive_ns);
}

TEST_F(Export, PerfettoNamesTheRolesAndHasAnArrowToTheEndOfEachWait) {
  builder_ = starved_profile();
  save();
  const Words second_round{"--threads", "128-191", "--time", "1100ns-2200ns"};
  const std::string producer = "Warp 2 of block 1: loads";
  const std::string consumer = "Warp 1 of block 1: multiplies";
  using testing::_;
  using testing::Pair;
  EXPECT_THAT(read_perfetto(exported("perfetto", second_round)).flows,
              testing::Contains(Pair(_, ElementsAre(Pair(producer, 1300), Pair(consumer, 1600)))));
  // Both consumers wait 20 times in each block, and the producer 19 times.
  EXPECT_EQ(read_perfetto(exported("perfetto")).flows.size(), 8U * (2 * 20 + 19));
}

TEST_F(Export, TimeRangeClipsTheCallsAtItsEnds) {
  write_profile();
  const PerfettoTrace trace = read_perfetto(exported("perfetto", {"--time", "45ns-70ns"}));
  EXPECT_EQ(trace.exclusive_ns, (ByPath{{"k", 25}, {"k/f@0", 20}, {"k/f@0/g@0", 5}}));
  EXPECT_THAT(trace.launches, ElementsAre(ElementsAre(testing::_, 45, 70)));
  EXPECT_THAT(told_, HasSubstr("2 threads with 5 events"));
}

TEST_F(Export, PicksKernelsLaunchesAndThreads) {
  write_profile();
  for (const Words& flags :
       {Words{"--launch", "2"}, {"--launch", "0/1/2-"}, {"--kernel", "^oth"}}) {
    const std::string folder = exported("hpctoolkit", {flags[0], flags[1], "--threads", "3"});
    const HpctoolkitDatabase database = read_hpctoolkit(folder);
    EXPECT_THAT(database.threads, ElementsAre("/NODE 0/RANK 0/GPUCONTEXT 1/LAUNCH 2/THREAD 3"));
    EXPECT_EQ(database.summary.at("calls function").at("k"), 4U);
    EXPECT_THAT(told_, HasSubstr("totals are those of the whole profile"));
  }
  EXPECT_EQ(
      run_captured({command("csv", {"--table", "timeline", "--launch", "1", "--threads", "2"})})
          .out,
      "process,context,launch,block,thread,sm,time_ns,node,function,depth\r\n"
      "0,1,1,1,0,5,100,0,k,0\r\n0,1,1,1,0,5,200,,,\r\n");
  expect_refusal(run("perfetto", {"--launch", "3"}), 1, "The launches are 1-2.");
  expect_refusal(run("perfetto", {"--threads", "9"}), 1, "no traced thread matches");
}

TEST_F(Export, LimitKeepsTheFirstThreadsAndNamesTheNext) {
  write_profile();
  const PerfettoTrace trace = read_perfetto(exported("perfetto", {"--max-events", "15"}));
  EXPECT_EQ(trace.threads.size(), 3U);
  EXPECT_THAT(told_, AllOf(HasSubstr("3 of 8 threads and 10 of 32 events"),
                           HasSubstr("`--launch 1 --threads 3-`")));
  EXPECT_EQ(query(exported("sqlite", {"--max-events", "15"}),
                  "SELECT count(*) FROM timeline; SELECT count(*) FROM threads;"
                  "SELECT count(*) FROM export_notes WHERE text LIKE '%3 of 8 threads%'"),
            "10\n8\n1\n");
  expect_refusal(run("perfetto", {"--max-events", "1"}), 1, "thread 0 of launch 1 alone has 2");
}

TEST_F(Export, SqliteHasEveryTableWithItsTypes) {
  write_profile();
  const std::string database = exported("sqlite");
  const analysis::Report report(profile_);
  for (const analysis::Table& table : report_tables(report)) {
    size_t rows = 0;
    table.for_each_row([&](const auto& /*cells*/) { ++rows; });
    EXPECT_EQ(query(database, fmt::format("SELECT count(*) FROM \"{}\"", table.name)),
              fmt::format("{}\n", rows));
  }
  EXPECT_EQ(query(database, "SELECT function, sum(calls), sum(exclusive_ns) FROM tree GROUP BY 1"),
            "f|4|200\ng|4|40\nk|4|280\nother|4|280\n");
  EXPECT_EQ(query(database,
                  "SELECT time_ns, function, depth FROM timeline "
                  "WHERE launch = 1 AND block = 0 AND thread = 1"),
            "0|k|0\n20|f|1\n40|g|2\n50|f|1\n80|k|0\n100||\n");
  EXPECT_EQ(query(database, "SELECT group_concat(type) FROM pragma_table_info('losses')"),
            "TEXT,TEXT,TEXT,INTEGER,TEXT,INTEGER\n");
  EXPECT_EQ(query(database, "SELECT count(*) FROM findings; PRAGMA integrity_check"),
            fmt::format("{}\nok\n", report.findings().size()));
}

TEST_F(Export, SqliteTakesAnyTable) {
  const std::string path = folder_ / "any.sqlite";
  output::SqliteWriter writer(path);
  struct Row {
    bool truth;
    double real;
    std::optional<std::string> text;
  };
  writer.add(analysis::declare_table<Row>(
      {"or\"der"},
      {COLUMN(select, row.truth, ""), COLUMN(a b, row.real, ""), COLUMN(digits, row.text, ""),
       COLUMN_IF(none, row.real < 0, 7U, "")},
      [](auto add) {
        add({true, 1, "007"});
        add({false, 0.5});
      }));
  writer.finish();
  EXPECT_EQ(query(path,
                  "SELECT group_concat(type) FROM pragma_table_info('or\"der');"
                  "SELECT * FROM [or\"der]"),
            "INTEGER,REAL,TEXT,INTEGER\n1|1.0|007|\n0|0.5||\n");
}

TEST_F(Export, HostileNamesStayText) {
  const std::string name = "='); DROP TABLE tree; --\"<" + std::string(4096, 'x') + "> ";
  write_profile(name + "é\xff");
  const std::string valid = name + "é\uFFFD";
  EXPECT_EQ(query(exported("sqlite"), "SELECT DISTINCT function FROM timeline WHERE depth = 1"),
            valid + "\n");
  EXPECT_EQ(read_pprof(exported("pprof")).at("calls").at("k/" + valid + "@0"), 2U);
  EXPECT_EQ(read_perfetto(exported("perfetto")).calls.at("k/" + valid + "@0"), 2U);
  EXPECT_EQ(
      read_hpctoolkit(exported("hpctoolkit")).calls.at("k/" + name + R"(\xc3\xa9\xef\xbf\xbd@0)"),
      2U);
}

TEST_F(Export, IncompleteProfileIsSaidToBeSo) {
  builder_.ended = false;
  builder_.launch_warp({{0, start("k"), 1}, {10, call("k", "f"), 1}, {30, call("f", "g"), 1}});
  builder_.launches.clear();
  save();
  for (const std::string& format : binary_formats_) {
    exported(format);
    EXPECT_THAT(told_, HasSubstr("The profile is incomplete")) << format;
  }
  EXPECT_EQ(read_perfetto(folder_ / "perfetto").exclusive_ns, (ByPath{{"k", 10}, {"k/f@0", 20}}));
}

TEST_F(Export, WithoutCallsOnlyTablesCanBeWritten) {
  save();
  const auto before = files();
  for (const char* format : {"hpctoolkit", "perfetto", "pprof"}) {
    expect_refusal(run(format), 1, "holds no traced calls");
  }
  EXPECT_EQ(files(), before);
  EXPECT_EQ(query(exported("sqlite"), "SELECT count(*) FROM tree"), "0\n");
}

TEST_F(Export, FailedWriteLeavesTheEarlierExport) {
  write_profile();
  for (const std::string& format : binary_formats_) exported(format);
  fs::rename(folder_ / "pprof", folder_ / "linked");
  fs::create_symlink("linked", folder_ / "pprof");
  const auto before = files();
  profile_ = EXAMPLE_RECORDING;
  // With the signal ignored, the write fails; without, the signal ends the program.
  for (const std::string trap : {"trap '' XFSZ;", ""}) {
    for (const std::string& format : binary_formats_) {
      Words words = command(format, {"-o", folder_ / format});
      words.insert(words.begin(),
                   {"sh", "-c", trap + "ulimit -c 0; ulimit -f 1; exec \"$@\"", "sh"});
      const Captured result = run_captured({words});
      if (!trap.empty()) expect_refusal(result, 1, "cannot write");
      EXPECT_NE(result.status.code, 0);
      EXPECT_EQ(files(), before) << trap << format;
    }
  }
}

TEST_F(Export, FolderKeepsWhatNoExportWrote) {
  write_profile();
  const std::string folder = exported("hpctoolkit");
  write_file(folder + "/mine.txt", view_of("mine"));
  EXPECT_EQ(read_hpctoolkit(exported("hpctoolkit", {"--launch", "1"})).threads.size(), 4U);
  EXPECT_TRUE(fs::exists(folder + "/mine.txt"));

  write_file(folder + "/FORMATS.md", view_of("A database that HPCToolkit itself wrote"));
  const auto before = files();
  expect_refusal(run("hpctoolkit"), 1, "is no earlier export");
  expect_refusal(run_captured({command("hpctoolkit", {"-o", folder + "/mine.txt"})}), 1,
                 "is a file");
  expect_refusal(run_captured({command("hpctoolkit", {"-o", profile_})}), 1, "the profile itself");
  EXPECT_EQ(files(), before);
}

TEST_F(Export, BinaryGoesToAPipeButNotToATerminal) {
  write_profile();
  const int terminal = posix_openpt(O_RDWR | O_NOCTTY);
  ASSERT_TRUE(terminal >= 0 && grantpt(terminal) == 0 && unlockpt(terminal) == 0);
  for (const char* format : {"perfetto", "pprof"}) {
    expect_refusal(run_captured({command(format, {"-o", ptsname(terminal)})}), 1, "to a terminal");
    const Bytes file = read_file(exported(format));
    EXPECT_EQ(run_captured({command(format, {})}).out, std::string(file.begin(), file.end()));
  }
  close(terminal);
}

TEST_F(Export, FlagsThatCannotWorkAreUsageErrors) {
  expect_refusal(run_captured({command("sqlite", {})}), 2, "-o run.sqlite");
  expect_refusal(run("pprof", {"--launch", "1"}), 2, "has no timelines");
  expect_refusal(run("csv", {"--time", "0-1ms"}), 2, "has no timelines");
  expect_refusal(run("perfetto", {"--table", "tree"}), 2, "--table is for --format csv");
  expect_refusal(run("perfetto", {"--time", "1-2"}), 2, "--time: cannot use '1-2'");
  expect_refusal(run("perfetto", {"--threads", "9-3"}), 2, "--threads: cannot use '9-3'");
  expect_refusal(run("perfetto", {"--launch", "0/1"}), 2, "--launch: cannot use '0/1'");
  expect_refusal(run("perfetto", {"--max-events", "0"}), 2, "--max-events: cannot use '0'");
}

TEST(ExportRanges, TimesAreExactAndAnyTextGivesARisingRangeOrAnError) {
  std::mt19937_64 random(3);
  for (int round = 0; round < 2000; ++round) {
    const uint64_t ns = random() >> (2 + random() % 60);
    const std::string text = fmt::format("{}.{:06}ms-{}ns", ns / 1'000'000, ns % 1'000'000, ns + 1);
    EXPECT_EQ(analysis::parse_ranges({}, "", text).time_ns, (analysis::Range{ns, ns + 1})) << text;
    std::string damaged = text;
    damaged[random() % text.size()] = "-./9 s{"[random() % 7];
    try {
      const analysis::Range range = analysis::parse_ranges({}, "", damaged).time_ns;
      EXPECT_LT(range.first, range.last) << damaged;
    } catch (const Error& error) {
      EXPECT_THAT(error.what(), HasSubstr(damaged));
    }
  }
}

}  // namespace
}  // namespace warpglass::test
