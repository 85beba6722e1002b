#include "collect/calls/fold_chooser.h"

#include <gmock/gmock.h>

#include "support/scratch_folder.h"

namespace warpglass::collect {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::Pair;

// The masks after a sample of so many records, in which a function is entered at that pace.
std::map<uint32_t, uint64_t> masks_after(bool is_light, uint64_t records, uint64_t between_ns,
                                         uint64_t stay_ns) {
  const test::ScratchFolder folder;
  Recording recording(folder.path(), {});
  FoldChooser chooser(recording, is_light);
  chooser.add({7, 10, {{"unused"}, {"f", !is_light}}, {{2, 2}, {2, 0}}}, 0);
  std::vector<format::Event> run{{0, kWaitSite, 0}};
  for (uint64_t call = 0; call < 250; ++call) {
    run.insert(run.end(), {{call * between_ns, 10, 1}, {call * between_ns + stay_ns, 11, 1}});
  }
  for (uint64_t seen = 0; seen < records; seen += 500 * FoldChooser::kSampleOneIn)
    chooser.observe(run);

  size_t noted = 0;
  format::ChunkReader file(format::list_chunk_files(folder.path()).at(0));
  while (const auto chunk = file.next()) {
    if (chunk->type != format::ChunkType::kFolded) continue;
    EXPECT_EQ(format::decode_folded(file.payload()).symbol, "f");
    ++noted;
  }
  EXPECT_EQ(noted, chooser.masks().size());
  return chooser.masks();
}

TEST(FoldChooser, FoldsOnlyWhatIsShortAndHotInALargeTrace) {
  EXPECT_THAT(masks_after(true, 9'000'000, 10'000, 3'000), ElementsAre(Pair(7, 2)));
  EXPECT_THAT(masks_after(true, 3'000'000, 10'000, 3'000), IsEmpty());
  EXPECT_THAT(masks_after(true, 9'000'000, 10'000, 5'000), IsEmpty());
  EXPECT_THAT(masks_after(true, 9'000'000, 40'000, 3'000), IsEmpty());
}

TEST(FoldChooser, IsSlowerToFoldInAFullTrace) {
  EXPECT_THAT(masks_after(false, 17'000'000, 1'500, 500), ElementsAre(Pair(7, 2)));
  EXPECT_THAT(masks_after(false, 9'000'000, 1'500, 500), IsEmpty());
  EXPECT_THAT(masks_after(false, 17'000'000, 10'000, 500), IsEmpty());
}

}  // namespace
}  // namespace warpglass::collect
