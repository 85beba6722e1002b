#include "view/cache.h"

#include <gmock/gmock.h>

#include "base/error.h"
#include "base/files.h"
#include "support/scratch_folder.h"

namespace warpglass::test {
namespace {

namespace fs = std::filesystem;

class ViewCache : public testing::Test {
 protected:
  ViewCache() {
    setenv("XDG_CACHE_HOME", home_.path().c_str(), 1);
    write_file(input_ / "1.wgc", view_of("first"));
  }
  ~ViewCache() override { unsetenv("XDG_CACHE_HOME"); }

  // Gives which making of the entry was found.
  std::string get(bool worth_keeping = true) {
    const MappedBytes entry = view::Cache({input_.path()}).get("entry", [&](const ByteSink& sink) {
      sink(view_of(std::to_string(++makings_)));
      return worth_keeping;
    });
    return {entry.bytes.begin(), entry.bytes.end()};
  }

  [[nodiscard]] std::vector<fs::path> entries() const {
    return {fs::directory_iterator(home_ / "warpglass"), {}};
  }

  ScratchFolder home_;
  ScratchFolder input_;
  int makings_ = 0;
};

TEST_F(ViewCache, KeepsAnEntryUntilItsInputChanges) {
  EXPECT_EQ(get(), "1");
  EXPECT_EQ(get(), "1");
  write_file(input_ / "1.wgc", view_of("other"));
  EXPECT_EQ(get(), "2");
  write_file(input_ / "2.wgc", view_of("a second process"));
  EXPECT_EQ(get(), "3");
}

TEST_F(ViewCache, TellsAProfileFromItsBaseline) {
  const ScratchFolder other;
  for (const auto& inputs :
       {std::vector{input_.path(), other.path()}, {other.path(), input_.path()}}) {
    (void)view::Cache(inputs).get("entry", [&](const ByteSink&) { return ++makings_ != 0; });
  }
  EXPECT_EQ(makings_, 2);
}

TEST_F(ViewCache, LeavesNoFileForAQuickEntryOrAFailedOne) {
  EXPECT_EQ(get(false), "1");
  EXPECT_THROW((void)view::Cache({}).get("entry", [](const ByteSink&) -> bool { fail("no"); }),
               Error);
  EXPECT_THAT(entries(), testing::IsEmpty());
}

TEST_F(ViewCache, MakesACutEntryAgain) {
  get();
  fs::resize_file(entries().at(0), 8);
  EXPECT_EQ(get(), "2");
  EXPECT_EQ(get(), "2");
}

TEST_F(ViewCache, WorksInMemoryWhereItCannotWrite) {
  write_file(home_ / "warpglass", view_of("a file in the folder's place"));
  EXPECT_EQ(get(), "1");
  EXPECT_EQ(get(), "2");
}

TEST_F(ViewCache, RemovesTheOldestEntriesPastItsLimit) {
  get();
  const fs::path old = home_ / "warpglass/old.index";
  const fs::path foreign = home_ / "warpglass/notes.txt";
  for (const fs::path& path : {old, foreign}) {
    write_file(path, {});
    fs::resize_file(path, view::Cache::kMaxBytes);  // sparse
    fs::last_write_time(path, fs::last_write_time(path) - std::chrono::hours(1));
  }
  write_file(input_ / "1.wgc", view_of("other"));
  get();
  EXPECT_THAT(entries(), testing::AllOf(testing::SizeIs(3), testing::Contains(foreign),
                                        testing::Not(testing::Contains(old))));
}

}  // namespace
}  // namespace warpglass::test
