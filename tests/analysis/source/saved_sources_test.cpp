#include <sys/stat.h>

#include <thread>

#include "analysis/source/helpers.h"
#include "base/error.h"
#include "format/folder/profile_folder.h"
#include "profile/profile.h"
#include "profile/source/sources.h"

namespace warpglass::test {
namespace {

namespace fs = std::filesystem;
using State = format::SourceText::State;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class SavedSources : public testing::Test {
 protected:
  SavedSources() { fs::create_directory(profile); }

  std::string write_source(const std::string& name, const std::string& text) {
    fs::create_directories(fs::path(folder / name).parent_path());
    write_file(folder / name, view_of(text));
    return folder / name;
  }

  // A process whose one kernel has a line in each of these files, as they are now.
  void record(const std::vector<std::string>& files, const std::string& process = "a.wgc") {
    std::string ptx = ".version 8.0\n.target sm_90\n.address_size 64\n";
    std::string body;
    for (size_t i = 1; i <= files.size(); ++i) {
      struct stat now {};
      stat(files[i - 1].c_str(), &now);
      ptx += fmt::format(".file {} \"{}\", {}, {}\n", i, files[i - 1], now.st_mtime, now.st_size);
      body += fmt::format(".loc {0} {0} 0\nbar.sync {0};\n", i);
    }
    write_file(folder / "k.ptx", view_of(ptx + ".visible .entry k() {\n" + body + "ret;\n}\n"));
    const Captured run = run_captured(
        {{PTXAS, "-lineinfo", "-arch=sm_90", folder / "k.ptx", "-o", folder / "k.cubin"}});
    ASSERT_EQ(run.status.code, 0) << run.err;
    write_sampled_process(profile / process, read_file(folder / "k.cubin"), "k", {});
  }

  format::SourceText saved(const std::string& path) {
    return profile::load_sources(profile).files.at(path);
  }

  ScratchFolder folder;
  fs::path profile = folder / "run.wgp";
};

TEST_F(SavedSources, OutliveTheFilesAndMakeNoProcess) {
  const std::string text = "\xEF\xBB\xBF// caf\xE9\r\nint x;";
  const std::string path = write_source("a b/k.cu", text);
  record({path});
  EXPECT_THAT(profile::save_sources(profile), IsEmpty());
  fs::remove(path);
  EXPECT_EQ(saved(path), (format::SourceText{State::kAsCompiled, text}));
  EXPECT_EQ(profile::source_caveat(profile::load_sources(profile), path), "");
  EXPECT_EQ(profile::open_profile(profile).processes.size(), 1U);
}

TEST_F(SavedSources, LeaveOutOrMarkWhatHasChangedSinceItWasCompiled) {
  const std::string edited = write_source("edited.cu", "one");
  const std::string touched = write_source("touched.cu", "two");
  record({edited, touched});
  write_source("edited.cu", "one more");
  fs::last_write_time(touched, fs::last_write_time(touched) + std::chrono::hours(1));
  EXPECT_THAT(profile::save_sources(profile), ElementsAre(HasSubstr("edited.cu is not saved")));
  EXPECT_EQ(saved(edited), (format::SourceText{State::kChanged, ""}));
  EXPECT_EQ(saved(touched), (format::SourceText{State::kUnverified, "two"}));
}

TEST_F(SavedSources, HoldOnlyTheUsersRegularTextFilesWithinTheLimit) {
  write_source("kit/include/cuda_runtime.h", "");
  ASSERT_EQ(mkfifo((folder / "pipe.cu").c_str(), 0600), 0);
  const std::map<std::string, State> expected{
      {write_source("kit/include/cub/block.cuh", "x"), State::kSystem},
      {"/usr/include/stdio.h", State::kSystem},
      {write_source("binary.cu", std::string("a\0b", 3)), State::kNotText},
      {folder / "pipe.cu", State::kNotText},
      {folder / "gone.cu", State::kUnreadable},
      {write_source("big.cu", std::string(format::kMaxSourceFileBytes + 1, 'x')),
       State::kTooLarge}};
  std::vector<std::string> paths;
  paths.reserve(expected.size());
  for (const auto& file : expected) paths.push_back(file.first);
  record(paths);
  profile::save_sources(profile);
  for (const auto& [path, state] : expected) {
    EXPECT_EQ(saved(path), format::SourceText{state}) << path;
    EXPECT_NE(profile::source_caveat(profile::load_sources(profile), path), "");
  }
}

TEST_F(SavedSources, OfRanksThatEndTogetherAreAllKept) {
  const std::string first = write_source("first.cu", "1");
  const std::string second = write_source("second.cu", "2");
  record({first});
  profile::save_sources(profile);
  record({first, second}, "b.wgc");
  std::vector<std::jthread> ranks(8);
  for (auto& rank : ranks) rank = std::jthread([&] { profile::save_sources(profile); });
  ranks.clear();
  EXPECT_EQ(saved(first).text + saved(second).text, "12");
  EXPECT_EQ(std::distance(fs::directory_iterator(profile), {}), 4);
}

// The first file of a cubin has code in line 1, the second in line 2, and so on.
TEST_F(SavedSources, OfPythonAreTheKernelsOfAllRanksAndNothingElse) {
  const std::string other = write_source("other.cu", "");
  const std::string script = write_source("k.py", "def a(): pass\ndef b(): pass\nkey = 'secret'\n");
  record({script});
  profile::save_sources(profile);
  EXPECT_EQ(saved(script).text, "def a(): pass\n\n\n");
  EXPECT_THAT(std::string(profile::source_caveat(profile::load_sources(profile), script)),
              HasSubstr("Only the functions that hold device code"));

  fs::remove(profile / "a.wgc");  // as a rank that cannot see the other's file yet
  record({other, script}, "b.wgc");
  profile::save_sources(profile);
  EXPECT_EQ(saved(script).text, "def a(): pass\ndef b(): pass\n\n");
}

TEST_F(SavedSources, ShareTheFateOfAnEarlierRun) {
  const std::string path = write_source("k.cu", "old");
  record({path});
  profile::save_sources(profile);
  EXPECT_EQ(format::ProfileFolder(profile).finish(), format::ProfileFolder::Outcome::kEarlierKept);
  EXPECT_EQ(saved(path).text, "old");

  format::ProfileFolder again(profile);
  record({write_source("k.cu", "newer")}, again.path() / "a.wgc");
  profile::save_sources(again.path());
  EXPECT_EQ(saved(path).text, "old");
  again.finish();
  EXPECT_EQ(saved(path).text, "newer");
}

TEST_F(SavedSources, AreNeverReadFromOutsideTheProfile) {
  const std::string path = write_source("k.cu", "private");
  record({path});
  fs::create_symlink(format::list_source_archives(kExampleRecording).at(0), profile / "link.wgs");
  const profile::Sources sources = profile::load_sources(profile);
  EXPECT_THAT(sources.files, IsEmpty());
  EXPECT_THAT(std::string(profile::source_caveat(sources, path)), HasSubstr("does not hold"));
}

TEST_F(SavedSources, ThatAreDamagedGiveNoWrongText) {
  const profile::Sources whole = profile::load_sources(kExampleRecording);
  EXPECT_THAT(whole.files.at("/tmp/warpglass/examples/transport/tracking.cu").text,
              HasSubstr("track_particle"));
  const Bytes archive = read_file(format::list_source_archives(kExampleRecording).at(0));
  int noticed = 0;
  for (uint32_t seed = 0; seed < 200; ++seed) {
    write_file(profile / "source.wgs", damaged(archive, seed));
    const profile::Sources sources = profile::load_sources(profile);
    noticed += sources.problem.empty() ? 0 : 1;
    for (const auto& [path, source] : sources.files)
      ASSERT_EQ(source, whole.files.at(path)) << seed;
  }
  EXPECT_GT(noticed, 190);
}

}  // namespace
}  // namespace warpglass::test
