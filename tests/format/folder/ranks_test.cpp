// The orders in which ranks and runs may come and go.
#include <random>
#include <set>

#include "base/error.h"
#include "format/chunk_file.h"
#include "format/folder/profile_files.h"
#include "format/folder/profile_folder.h"
#include "format/folder/workplace.h"
#include "format/probes/attachment_file.h"

namespace warpglass::test {
namespace {

using format::ProfileFolder;
using Outcome = ProfileFolder::Outcome;

class Runs : public Workplace {
 protected:
  static void measure(const ProfileFolder& run, const std::string& name) {
    format::ChunkWriter(run.path() / (name + ".wgc")).write(format::ChunkType::kEvents, {});
  }

  Outcome run_rank(const std::string& job, uint32_t rank, const std::string& file) {
    ProfileFolder run(profile_, {rank, 2, job});
    if (!file.empty()) measure(run, file);
    return run.finish();
  }

  // The first letter of each file's name.
  static std::string files_of(const fs::path& profile) {
    std::string letters;
    for (const auto& file : format::list_chunk_files(profile)) letters += file.stem().string()[0];
    return letters;
  }

  std::string profile_ = folder_ / "run.wgp";
};

TEST_F(Runs, ALateRankJoinsItsJobAndALaterJobReplacesIt) {
  for (const char* job : {"one", "two", "two"}) {
    run_rank(job, 1, "a");
    EXPECT_EQ(files_of(profile_), "a");
    run_rank(job, 0, "b");
    EXPECT_EQ(files_of(profile_), "ab");
  }
  EXPECT_EQ(shell("ls run.wgp/.runs").out, "holder\n");
}

TEST_F(Runs, OnlyTheLastRankSumsUp) {
  ProfileFolder slow(profile_, {0, 2, "job"});
  EXPECT_EQ(run_rank("job", 1, "a"), Outcome::kOtherRanksRun);
  EXPECT_EQ(slow.finish(), Outcome::kWritten);
}

TEST_F(Runs, ARankThatMeasuresNothingLeavesTheEarlierRunAtItsName) {
  run_rank("one", 0, "a");
  EXPECT_EQ(run_rank("two", 0, ""), Outcome::kEarlierKept);
  EXPECT_EQ(files_of(profile_), "a");
  EXPECT_EQ(run_rank("two", 1, "b"), Outcome::kWritten);
  EXPECT_EQ(files_of(profile_), "b");
}

TEST_F(Runs, RanksWithOneProcessIdKeepBothFiles) {
  run_rank("job", 0, "a");
  run_rank("job", 1, "a");
  EXPECT_EQ(files_of(profile_), "aa");
}

TEST_F(Runs, OneThatStillReadsItsProfileIsNotReplaced) {
  ProfileFolder reading(profile_);
  measure(reading, "a");
  reading.finish();
  ProfileFolder quick(profile_);
  measure(quick, "b");
  EXPECT_EQ(quick.finish(), Outcome::kBesideOtherRun);
  EXPECT_EQ(files_of(profile_) + files_of(quick.place()), "ab");
}

TEST_F(Runs, AFileThatAProcessStillWritesIsNotThrownAway) {
  run_rank("job", 0, "a");
  fs::path file;
  {
    ProfileFolder run(profile_);
    file = run.path() / "b.wgc";
    const format::Process me{.host = this_host(), .pid = static_cast<uint32_t>(getpid())};
    format::ChunkWriter(file).write(format::ChunkType::kProcess, encode(me));
    EXPECT_EQ(run.finish(), Outcome::kStillWritten);
  }
  EXPECT_TRUE(fs::exists(file));
}

// Each job's first rank starts before any ends, so that all overlap. The others come at any time.
TEST_F(Runs, OfJobsThatOverlapEndWholeAndApartInAnyOrder) {
  constexpr uint32_t kJobs = 3;
  constexpr uint32_t kRanks = 3;
  for (uint32_t seed = 0; seed < 200; ++seed) {
    shell("rm -rf run-*");
    std::map<uint32_t, std::optional<ProfileFolder>> running;
    std::map<std::string, fs::path> told;
    const auto advance = [&](uint32_t id) {
      const std::string job(1, static_cast<char>('a' + id / kRanks));
      std::optional<ProfileFolder>& rank = running[id];
      if (!rank) {
        rank.emplace(profile_, format::Job{id % kRanks, kRanks, job});
        return measure(*rank, job + std::to_string(id));
      }
      if (rank->finish() != Outcome::kOtherRanksRun) told[job] = rank->place();
      rank.reset();
    };
    std::vector<uint32_t> steps;
    for (uint32_t id = 0; id < kJobs * kRanks; ++id) {
      if (id % kRanks == 0) advance(id);
      steps.insert(steps.end(), id % kRanks == 0 ? 1 : 2, id);
    }
    std::ranges::shuffle(steps, std::mt19937(seed));
    std::ranges::for_each(steps, advance);

    ASSERT_EQ(told.size(), kJobs) << seed;
    for (const auto& [job, place] : told)
      ASSERT_EQ(files_of(place), std::string(kRanks, job[0])) << seed;
    ASSERT_EQ(std::distance(fs::directory_iterator(folder_.path()), {}), kJobs) << seed;
    ASSERT_THAT(format::list_run_folders(profile_), IsEmpty()) << seed;
  }
}

TEST_F(Runs, AttachReachesTheOneThatHasProbesAndNeverTwo) {
  const ProfileFolder first(profile_);
  const ProfileFolder second(profile_);
  EXPECT_THAT(shell("warpglass attach").err, HasSubstr("no program is being recorded"));
  format::AttachmentFile probed(first.path());
  EXPECT_EQ(shell("warpglass detach run.wgp").status.code, 0);
  EXPECT_EQ(probed.poll(), false);

  format::AttachmentFile other(second.path());
  EXPECT_THAT(shell("warpglass attach").err, AllOf(HasSubstr(first.path().filename().string()),
                                                   HasSubstr(second.path().filename().string())));
  EXPECT_EQ(shell("warpglass attach " + second.path().string()).status.code, 0);
  EXPECT_EQ(other.poll(), true);
  EXPECT_EQ(probed.poll(), std::nullopt);
}

}  // namespace
}  // namespace warpglass::test
