// Jobs, and runs that are read a stretch at a time.
#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include <fstream>

#include "analysis/job/job_sums.h"
#include "analysis/tables.h"
#include "analysis/timeline/program.h"
#include "format/folder/profile_files.h"
#include "format/python/records.h"

namespace warpglass::test {
namespace {

namespace fs = std::filesystem;
using analysis::job::Effort;
using testing::AllOf, testing::ElementsAre, testing::HasSubstr, testing::Not;

constexpr const char* kAllReduce = "ncclDevKernel_AllReduce_Sum_f32_RING_LL";

// As the collector writes a long run: each record in the batch of the time at which it ended.
void write_in_ticks(const fs::path& from, const fs::path& to, uint64_t tick_ns) {
  fs::create_directories(to);
  for (const fs::path& file : format::list_chunk_files(from)) {
    format::ChunkWriter writer(to / file.filename());
    std::map<uint64_t, records::Batch> ticks;
    for (format::ChunkReader reader(file); const auto header = reader.next();) {
      if (header->type != format::ChunkType::kTimelineBatch) {
        writer.write(header->type, reader.payload(), header->times);
        continue;
      }
      records::Batch batch;
      decode_batch(reader.payload(), batch);
      for_each_list(batch, [&]<typename List>(const List& list) {
        for (const auto& record : list) {
          for_each_list(ticks[records::end_of(record) / tick_ns], [&]<typename Other>(Other& same) {
            if constexpr (std::is_same_v<List, Other>) same.push_back(record);
          });
        }
      });
    }
    for (const auto& [tick, batch] : ticks)
      writer.write(format::ChunkType::kTimelineBatch, encode(batch), time_bounds(batch));
  }
}

// Every table that comes from the sums. A real number may differ in its last digits.
std::map<std::string_view, std::vector<std::string>> summed_tables(const fs::path& path,
                                                                   const Effort& effort) {
  static const rules::RuleSet kRules = rules::load_rules({});
  const analysis::Report report(path, kRules, {}, effort);
  std::map<std::string_view, std::vector<std::string>> tables;
  for (const analysis::Table& table : report_tables(report, analysis::Reach::kViewer)) {
    if (table.name == "launches" || table.name == "allocations") continue;
    table.for_each_row([&](std::span<const analysis::Cell> cells) {
      std::string& row = tables[table.name].emplace_back();
      for (const analysis::Cell& cell : cells) {
        if (const auto* real = std::get_if<double>(&cell)) row += fmt::format("{:.6g}", *real);
        if (const auto* whole = std::get_if<uint64_t>(&cell)) row += std::to_string(*whole);
        if (const auto* text = std::get_if<std::string_view>(&cell)) row += *text;
        row += '|';
      }
    });
  }
  return tables;
}

size_t count_stretches(const fs::path& path, size_t records) {
  const profile::Profile profile = profile::open_profile(path);
  profile::timeline::Timeline timeline;
  profile::host::Host host;
  profile::timeline::Reader reader(profile, std::array{0U}, timeline, host);
  size_t stretches = 0;
  while (reader.next(records)) ++stretches;
  return stretches;
}

void expect_the_same_in_stretches(const fs::path& path, uint64_t tick_ns) {
  const ScratchFolder folder;
  write_in_ticks(path, folder.path(), tick_ns);
  ASSERT_GT(count_stretches(folder.path(), 100), 3U);
  auto stretched = summed_tables(folder.path(), {3, 100});
  for (const auto& [name, rows] : summed_tables(folder.path(), {1, SIZE_MAX})) {
    // The order of a tree's equal nodes follows that of the reading.
    if (name == "host_tree") {
      EXPECT_EQ(stretched[name].size(), rows.size());
    } else {
      EXPECT_EQ(stretched[name], rows) << name;
    }
  }
}

TEST(Stretches, GiveTheSumsOfTheWholeInRealRecordings) {
  for (const char* name :
       {"tests/python/recordings/llama.wgp", "tests/python/recordings/llama_decoding.wgp",
        "tests/python/recordings/starved_loader.wgp",
        "tests/python/recordings/written_attention.wgp",
        "tests/python/recordings/needless_syncs.wgp",
        "tests/analysis/timeline/pytorch/training-1.wgp",
        "tests/analysis/timeline/pytorch/graph-nodes.wgp", "examples/recordings/timeline.wgp"}) {
    SCOPED_TRACE(name);
    expect_the_same_in_stretches(fs::path(PROJECT_FOLDER) / name, kMs);
  }
}

TEST(Stretches, GiveTheSumsOfTheWholeInRandomJobs) {
  for (uint32_t seed = 0; seed < 4; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    std::vector<Program> ranks;
    for (uint32_t rank = 0; rank < 4; ++rank) {
      ranks.push_back(random_program(random, 3000));
      ranks.back().be_rank(rank, 4);
    }
    ranks[3].definitions.gpus = ranks[1].definitions.gpus;
    expect_the_same_in_stretches(Recorded(ranks).path(), kMs / 2);
  }
}

TEST(Stretches, GiveTheSumsOfTheWholeInAnMpiJob) {
  const auto host_ns = [](uint32_t rank, int step) { return (rank * 7 + step * 13) % 5 * 9 * kMs; };
  for (const bool shares_gpu : {false, true}) {
    const MpiJob job{.host_ns = host_ns, .steps = 400, .shares_gpu = shares_gpu};
    expect_the_same_in_stretches(Recorded(mpi_job(job)).path(), kMs);
  }
}

TEST(Stretches, HoldFewIntervalsOfALongRunInOneRange) {
  Program program;
  program.push("all");
  for (int launch = 0; launch < 60'000; ++launch) program.launch("k", 2 * kUs);
  program.pop();
  const ScratchFolder folder;
  write_in_ticks(Recorded(program).path(), folder.path(), kMs);
  const profile::Profile profile = profile::open_profile(folder.path());
  profile::timeline::Timeline timeline;
  profile::host::Host host;
  for (profile::timeline::Reader reader(profile, std::array{0U}, timeline, host);
       reader.next(1000);) {
    for (const auto& track : timeline.processes[0].tracks) ASSERT_LT(track.intervals.size(), 4000U);
  }
  EXPECT_THAT(summed_tables(folder.path(), {1, 1000})["nvtx_ranges"],
              ElementsAre(HasSubstr("|60000|120000000|")));
}

// Each step computes, and then exchanges on another stream: beside the next step's work, or not.
std::vector<Program> job(uint32_t ranks, const std::function<uint64_t(uint32_t)>& solve_ns,
                         bool overlaps = true) {
  std::vector<Program> programs(ranks);
  uint64_t longest_ns = 0;
  for (uint32_t rank = 0; rank < ranks; ++rank) longest_ns = std::max(longest_ns, solve_ns(rank));
  for (uint32_t rank = 0; rank < ranks; ++rank) {
    Program& program = programs[rank];
    program.be_rank(rank, ranks);
    program.process.host = fmt::format("node{}", rank / 2);
    for (int step = 0; step < 10; ++step) {
      program.stream = 7;
      program.launch("prepare", kMs);
      program.launch("solve", solve_ns(rank));
      program.stream = overlaps ? 8 : 7;
      program.launch(kAllReduce, 2 * kMs + longest_ns - solve_ns(rank));
      program.sync();
    }
  }
  return programs;
}

TEST(Job, TellsHiddenCommunicationFromExposed) {
  const auto even = [](uint32_t) { return 5 * kMs; };
  const auto hidden = open_report(Recorded(job(4, even)).path());
  EXPECT_EQ(rows_of(*hidden, "advice", {"kind"}), "");
  EXPECT_THAT(
      rows_of(*hidden, "communication", {"rank", "computing_ns", "hidden_ns", "exposed_ns"}),
      HasSubstr("3|60000000|19990000|10000\n"));
  const auto exposed = open_report(Recorded(job(4, even, false)).path());
  EXPECT_EQ(rows_of(*exposed, "advice", {"kind", "saved_ns"}), "exposed_communication|80000000\n");
  EXPECT_THAT(rows_of(*exposed, "findings", {"text"}),
              AllOf(HasSubstr("at least 20.0 ms"), HasSubstr("hides 0")));
}

TEST(Job, BlamesTheSlowRankAndNotTheExchangeThatWaitsForIt) {
  const auto report =
      open_report(Recorded(job(
                               4, [](uint32_t rank) { return (rank == 2 ? 25 : 5) * kMs; }, false))
                      .path());
  EXPECT_EQ(rows_of(*report, "advice", {"kind"}), "slow_rank\n");
  EXPECT_THAT(rows_of(*report, "findings", {"text"}),
              AllOf(HasSubstr("rank 2 on node1 take 260 ms"), HasSubstr("most in solve: 150 ms"),
                    Not(HasSubstr("that host"))));
}

TEST(Job, NamesASlowHost) {
  const auto report = open_report(
      Recorded(job(6, [](uint32_t rank) { return (rank / 2 == 1 ? 9 : 5) * kMs; })).path());
  EXPECT_THAT(rows_of(*report, "findings", {"text"}),
              AllOf(HasSubstr("on node1"), HasSubstr("All 2 ranks of that host are slow")));
}

// Rank 1 is slow in step 4.
void write_python_job(const ScratchFolder& folder, int steps) {
  for (uint32_t rank = 0; rank < 3; ++rank) {
    Program program;
    program.be_rank(rank, 3);
    format::python::Batch python{
        .frames = {{0, format::python::Frame::Kind::kFunction, "main", "train.py", 3}}};
    for (int step = 0; step < steps; ++step) {
      program.push("step", records::Range::Kind::kPushed, "Warpglass");
      program.launch("solve", (rank == 1 && step == 4 ? 40 : 4) * kMs);
      python.calls.push_back({program.batch.calls.back().correlation, 1});
      program.launch(kAllReduce, (rank != 1 && step == 4 ? 36 : 0) * kMs + 10 * kUs);
      program.sync();
      program.pop();
    }
    format::ChunkWriter writer(folder / fmt::format("{}.wgc", rank));
    for (const auto& [type, payload] : program.chunks()) writer.write(type, payload);
    writer.write(format::ChunkType::kPython, encode(python));
  }
}

TEST(Job, ListsEveryStepThoughItHoldsOnlyAFairSample) {
  const ScratchFolder folder;
  write_python_job(folder, 9'000);
  const auto report = open_report(folder.path());
  std::map<uint32_t, int> held;
  for (const auto& step : report->job().sums.steps.steps) ++held[step.process->file];
  for (uint32_t file = 0; file < 3; ++file) EXPECT_NEAR(held[file], 4'500, 500);
  const std::string rows = rows_of(*report, "steps", {"process", "step"});
  EXPECT_EQ(std::ranges::count(rows, '\n'), 27'000);
  EXPECT_THAT(rows, testing::EndsWith("\n2|8999\n"));
}

TEST(Job, NamesTheStepInWhichARankWasSlow) {
  const ScratchFolder folder;
  write_python_job(folder, 6);
  const auto report = open_report(folder.path());
  EXPECT_THAT(rows_of(*report, "rank_steps", {"step", "ranks", "min_ns", "max_ns", "slowest_rank"}),
              HasSubstr("\n4|3|4000000|40000000|1\n"));
  EXPECT_THAT(rows_of(*report, "advice", {"text"}), HasSubstr("is in step 4."));
}

TEST(Job, HasSlicesThatAddUpToEachRanksKernels) {
  const auto report =
      open_report(Recorded(job(
                               2, [](uint32_t rank) { return (3 + rank) * kMs; }, false))
                      .path());
  std::istringstream rows(
      rows_of(*report, "rank_activity", {"rank", "duration_ns", "computing_share"}));
  std::array<double, 2> computing_ns{};
  for (std::string rank, ns, share;
       getline(rows, rank, '|') && getline(rows, ns, '|') && getline(rows, share);)
    computing_ns.at(std::stoul(rank)) += std::stod(ns) * std::stod(share);
  EXPECT_THAT(computing_ns,
              ElementsAre(testing::DoubleNear(40 * kMs, 1), testing::DoubleNear(50 * kMs, 1)));
}

TEST(RankFlag, ReadsOnlyThoseRanksWithTheJobsNumbersAndTimes) {
  std::vector<Program> programs = job(4, [](uint32_t rank) { return (5 + rank) * kMs; });
  programs[0].window.start_ns -= 7 * kMs;
  programs.emplace_back().launch("outside", kMs);
  const Recorded recorded(programs);
  const auto table = [&](const char* name, std::vector<std::string> flags) {
    flags.insert(flags.end(), {"--format=csv", "--table", name});
    return recorded.run("export", flags).out;
  };
  for (const char* name : {"processes", "launches", "gpus"}) {
    const std::string part = table(name, {"--rank=1-2"});
    const std::string rows = part.substr(part.find('\n'));
    EXPECT_THAT(table(name, {}), HasSubstr(rows.substr(0, rows.find('\n', 1)))) << name;
    EXPECT_EQ(std::ranges::count(rows, '\n') - 1, name == std::string("launches") ? 60 : 2) << name;
  }
  EXPECT_THAT(table("kernel_times", {"--rank=none"}),
              AllOf(HasSubstr("outside"), Not(HasSubstr("solve"))));
  EXPECT_THAT(table("kernel_times", {"--rank=3-"}),
              AllOf(HasSubstr("solve,10,80000000"), Not(HasSubstr("outside"))));
  EXPECT_EQ(recorded.run("export", {"--format=ranks"}).out, "none\n0\n1\n2\n3\n");
  EXPECT_THAT(unwrapped(recorded.run("report", {"--rank=2"}).out),
              AllOf(HasSubstr("match --rank 2"), Not(HasSubstr("The job had"))));
  EXPECT_THAT(recorded.run("report", {"--rank=4"}).err, HasSubstr("The ranks go from 0 to 3."));
  EXPECT_THAT(recorded.run("report", {"--rank=x"}).err, HasSubstr("--rank: cannot use 'x'"));
}

TEST(RankFlag, CountsWhatOnlyTheHostRecordedAsNone) {
  const Recorded recorded(job(2, [](uint32_t) { return kMs; }));
  for (const fs::path& file : format::list_profile_files(
           fs::path(PROJECT_FOLDER) / "examples/recordings/timeline-cpu.wgp", ".wgh"))
    fs::copy(file, recorded.path());
  EXPECT_EQ(recorded.run("export", {"--format=ranks"}).out, "none\n0\n1\n");
  EXPECT_EQ(recorded.run("export", {"--format=csv", "--table=host_threads", "--rank=none"}).out,
            recorded.run("export", {"--format=csv", "--table=host_threads"}).out);
}

class Summaries : public testing::Test {
 protected:
  static Program large_rank(uint32_t rank) {
    std::mt19937 random(rank);
    Program program;
    program.be_rank(rank, 2);
    for (int launch = 0; launch < 70'000; ++launch) {
      program.compute(random() % 50'000);
      program.launch("k", random() % 1'000'000);
    }
    return program;
  }

  [[nodiscard]] std::vector<std::string> kept() const {
    std::vector<std::string> names;
    for (const fs::path& file :
         format::list_profile_files(recorded_.path(), format::kSummaryExtension))
      names.push_back(file.filename());
    return names;
  }
  [[nodiscard]] std::string report() const { return recorded_.run("report").out; }
  [[nodiscard]] fs::path file(const char* name) const { return fs::path(recorded_.path()) / name; }

  const Recorded recorded_{{large_rank(0), large_rank(1)}};
};

TEST_F(Summaries, AreKeptAndThenSpareTheReading) {
  fs::permissions(file("900.wgc"), fs::perms::owner_read | fs::perms::owner_write);
  const std::string first = report();
  EXPECT_THAT(kept(), ElementsAre("899.wgr", "900+1.wgr", "900.wgr"));
  EXPECT_EQ(fs::status(file("900.wgr")).permissions(), fs::status(file("900.wgc")).permissions());
  // Only reading the records would show this damage.
  std::fstream(file("900.wgc")).seekp(100'000) << "damage";
  EXPECT_EQ(report(), first);
  fs::remove(file("900+1.wgr"));
  EXPECT_EQ(report(), first);
  EXPECT_THAT(recorded_.run("export", {"--format=csv", "--table=launches"}).err,
              HasSubstr("some records of 900.wgc are left out"));
}

TEST_F(Summaries, AreNotKeptOfADamagedFile) {
  fs::copy_file(file("900.wgc"), recorded_.folder / "whole");
  std::fstream(file("900.wgc")).seekp(100'000) << "damage";
  EXPECT_THAT(report(), HasSubstr("incomplete"));
  fs::rename(recorded_.folder / "whole", file("900.wgc"));
  EXPECT_THAT(report(), AllOf(HasSubstr("140,000 launches"), Not(HasSubstr("incomplete"))));
}

TEST_F(Summaries, AreMadeAgainIfTheyAreDamagedOrOfOtherRecords) {
  const std::string first = report();
  fs::resize_file(file("900+1.wgr"), fs::file_size(file("900+1.wgr")) / 2);
  std::fstream(file("900.wgr")).seekp(300) << "damage";
  EXPECT_EQ(report(), first);
  Program other = large_rank(1);
  other.launch("late", 50'000 * kMs);
  fs::remove(file("899.wgc"));
  other.write(recorded_.path());
  EXPECT_THAT(report(), HasSubstr("late"));
}

TEST_F(Summaries, ThatARankMakesServeTheWholeJob) {
  const std::string own = this_host() + "-899";
  fs::rename(file("899.wgc"), file((own + ".wgc").c_str()));
  analysis::job::keep_summaries(recorded_.path(), 1);
  ASSERT_THAT(kept(), ElementsAre(own + ".wgr"));
  std::fstream(file((own + ".wgc").c_str())).seekp(100'000) << "damage";
  // It is found again only by the program that made it.
  EXPECT_EQ(rows_of(analysis::Report(recorded_.path()), "losses", {"text"}), "");
}

TEST_F(Summaries, StayOutOfAProtectedProfileAndOfASharedCopy) {
  fs::permissions(recorded_.path(), fs::perms::owner_read | fs::perms::owner_exec);
  EXPECT_THAT(report(), HasSubstr("140,000 launches"));
  EXPECT_THAT(kept(), testing::IsEmpty());
  fs::permissions(recorded_.path(), fs::perms::owner_all);
  (void)report();
  ASSERT_EQ(recorded_.run("share", {"-o", recorded_.folder / "copy.wgp"}).status.code, 0);
  EXPECT_EQ(
      format::list_profile_files(recorded_.folder / "copy.wgp", format::kSummaryExtension).size(),
      0U);
}

}  // namespace
}  // namespace warpglass::test
