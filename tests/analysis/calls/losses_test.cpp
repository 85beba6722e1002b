// Profiles that lack something, or are damaged: each must open as far as it goes, and say so.
#include <gmock/gmock.h>

#include <random>

#include "analysis/calls/profile_builder.h"
#include "analysis/recording_summary.h"
#include "analysis/tables.h"
#include "base/error.h"
#include "base/files.h"
#include "output/export/csv.h"
#include "output/json.h"
#include "output/text/text.h"

namespace warpglass::test {
namespace {

using analysis::is_complete;
using analysis::Report;
using format::ChunkType;
using format::Loss;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;

constexpr uint64_t kCallsOfF = 3 * 32;

class Losses : public testing::Test {
 protected:
  Losses() {
    builder_.context = {1, "Test GPU", 90, 2, {3, 4}};
    builder_.events_in_run = 3;
    builder_.launch("k", 3);
    for (uint32_t block = 0; block < 3; ++block) {
      const uint64_t at = 100 * block;
      builder_.warp({{at, start("k")},
                     {at + 10, call("k", "f")},
                     {at + 20, call_pointer("f"), 0xFF},
                     {at + 30, entry("g"), 0xFF},
                     {at + 40, ret("g"), 0xFF},
                     {at + 50, call_external("f", "malloc"), 1},
                     {at + 60, back_from_external("f"), 1},
                     {at + 70, ret("f")},
                     {at + 80, exit_in("k")}},
                    block, block % 2);
    }
  }

  // Puts the file through every reader and writer, and gives whether it counts as complete.
  bool read_in_every_way() {
    const Report report(folder_.path());
    output::Sink sink("/dev/null");
    output::write_text(report, sink);
    output::write_json(report, sink);
    analysis::export_tables(folder_.path(), {"timeline"},
                            [&](const analysis::Table& table) { output::write_csv(table, sink); });
    analysis::summarize_recording(folder_.path());
    return is_complete(report.losses());
  }

  std::vector<std::string> summary() {
    builder_.write(file_);
    return analysis::summarize_recording(folder_.path());
  }

  ScratchFolder folder_;
  std::string file_ = folder_ / "1.wgc";
  ProfileBuilder builder_;
};

TEST_F(Losses, AreNoneInAWholeProfileWithChunksOfAnUnknownKind) {
  std::vector<Chunk> chunks = builder_.chunks();
  chunks.insert(chunks.begin() + 2, {static_cast<ChunkType>(999), Bytes(50, 7)});
  write_chunks(file_, chunks);
  const Report report(folder_.path());
  EXPECT_TRUE(report.losses().empty());
  EXPECT_EQ(node_at(report, "k/f").calls, kCallsOfF);
  EXPECT_THAT(summary(), ElementsAre(HasSubstr("Recorded 1 launch in ")));
}

TEST_F(Losses, AreNoneWhereBuffersInterleaveAndReuseKeys) {
  std::vector<Chunk> chunks = builder_.chunks();
  std::erase_if(chunks, [](const Chunk& chunk) { return chunk.type == ChunkType::kEvents; });
  // Each warp gets key 0: the first two at once in different buffers, the third after the first.
  const auto add_run = [&](const format::EventBlock& block, uint32_t warp) {
    format::EventBlock part{block.context, warp % 2, {block.runs[warp]}};
    part.runs[0].key = 0;
    const auto first = block.events.begin() + warp * builder_.events_in_run;
    part.events.assign(first, first + builder_.events_in_run);
    chunks.push_back({ChunkType::kEvents, encode(part)});
  };
  for (const format::EventBlock& block : builder_.event_blocks()) {
    add_run(block, 0);
    add_run(block, 1);
  }
  for (const format::EventBlock& block : builder_.event_blocks()) add_run(block, 2);
  write_chunks(file_, chunks);
  const Report report(folder_.path());
  EXPECT_TRUE(report.losses().empty());
  EXPECT_EQ(node_at(report, "k/f").calls, kCallsOfF);
}

TEST_F(Losses, IncludeAFileWithoutAnEnd) {
  builder_.ended = false;
  EXPECT_THAT(loss_counts(report_of(builder_)), ElementsAre(Pair("process_unfinished", 1)));
  EXPECT_THAT(summary(), Contains("The profile is incomplete."));
}

TEST_F(Losses, IncludeLaunchesWithAWarpThatNeverExitsOrNeverStarts) {
  builder_.launch_warp(
      {{500, start("faults"), 1}, {510, call("faults", "f"), 1}, {560, call("f", "g"), 1}});
  builder_.launch("lacks_a_block", 2);
  builder_.warp({{600, start("lacks_a_block")}, {610, exit_in("lacks_a_block")}});
  builder_.launch("lacks_all_events");
  const Report report = report_of(builder_);
  EXPECT_THAT(loss_counts(report), ElementsAre(Pair("launch_incomplete", 3)));
  EXPECT_EQ(node_at(report, "faults/f").inclusive_ns, 50 - 3U);
  EXPECT_TRUE(report.trace().launches.at(0).complete);
}

TEST_F(Losses, IncludeALaunchWhoseOwnRecordIsMissing) {
  builder_.launches.clear();
  const Report report = report_of(builder_);
  EXPECT_THAT(loss_counts(report), ElementsAre(Pair("launch_incomplete", 1)));
  EXPECT_EQ(node_at(report, "k/f").calls, kCallsOfF);
}

TEST_F(Losses, IncludeAnUntracedKernelOnlyIfItWasLaunched) {
  builder_.losses = {{Loss::Kind::kKernelNotTraced, "_Z4hardv", "it uses every register"}};
  EXPECT_TRUE(report_of(builder_).losses().empty());
  builder_.kernels_seen.push_back({"_Z4hardv", true});
  EXPECT_THAT(loss_counts(report_of(builder_)), ElementsAre(Pair("kernel_not_traced", 1)));
  EXPECT_THAT(summary(), Contains("Kernel hard was not traced: it uses every register."));
}

TEST_F(Losses, IncludeASelectedKernelWithoutALaunchUnlessLaunchesWereSkipped) {
  builder_.kernels_seen.push_back({"vanished", true});
  EXPECT_THAT(loss_counts(report_of(builder_)), ElementsAre(Pair("kernel_without_launch", 1)));
  builder_.process.selection.launch_count = 1;
  EXPECT_TRUE(report_of(builder_).losses().empty());
}

TEST_F(Losses, CountAnUntracedModuleAgainstTheProfileOnlyIfAKernelIsMissing) {
  builder_.process.selection.launch_count = 1;
  builder_.losses = {{Loss::Kind::kModuleNotTraced, "a cubin", "it is for sm_50"}};
  EXPECT_THAT(loss_counts(report_of(builder_)), ElementsAre(Pair("module_not_traced", 1)));
  EXPECT_TRUE(is_complete(report_of(builder_).losses()));
  builder_.kernels_seen.push_back({"perhaps_in_that_module", true});
  EXPECT_FALSE(is_complete(report_of(builder_).losses()));
}

TEST_F(Losses, AreNoneForAFilterThatMatchedNothing) {
  builder_ = {};
  builder_.process.selection.kernel = "colide";
  builder_.kernels_seen = {{"_Z7collidev", false}, {"tally", false}};
  EXPECT_THAT(
      summary(),
      ElementsAre("No kernel matched --kernel 'colide'. These kernels ran: collide, tally."));
  EXPECT_TRUE(read_in_every_way());
}

TEST_F(Losses, IncludeOneUnreadableFileAmongGoodOnes) {
  builder_.write(file_);
  write_file(folder_ / "2.wgc", view_of("not a file of chunks at all"));
  const Report report(folder_.path());
  EXPECT_THAT(loss_counts(report), ElementsAre(Pair("file_cut", 1)));
  EXPECT_EQ(node_at(report, "k/f").calls, kCallsOfF);
}

TEST_F(Losses, AreReportedForACutAtAnyLength) {
  builder_.write(file_);
  const Bytes whole = read_file(file_);
  for (size_t length = 0; length < whole.size(); ++length) {
    write_file(file_, slice(whole, 0, length));
    ASSERT_FALSE(read_in_every_way()) << length;
  }
  EXPECT_EQ(node_at(Report(folder_.path()), "k/f").calls, kCallsOfF);
}

TEST_F(Losses, AreReportedForAnyFlippedByte) {
  builder_.write(file_);
  const Bytes whole = read_file(file_);
  constexpr size_t kFileHeaderBytes = 16;
  for (size_t at = 0; at < whole.size(); ++at) {
    Bytes flipped = whole;
    flipped[at] ^= 0x10;
    write_file(file_, flipped);
    if (at < kFileHeaderBytes) {
      ASSERT_THROW(read_in_every_way(), Error) << at;
    } else {
      ASSERT_FALSE(read_in_every_way()) << at;
    }
  }
}

TEST_F(Losses, DoNotCrashOnMutatedPayloadsWithValidChecksums) {
  std::mt19937 random(1);
  int noticed = 0;
  for (int round = 0; round < 1000; ++round) {
    std::vector<Chunk> chunks = builder_.chunks();
    Bytes& payload = chunks[random() % (chunks.size() - 1)].payload;
    for (uint32_t left = 1 + random() % 3; left > 0; --left) {
      payload[random() % payload.size()] = random() % 2 == 0 ? random() : random() % 8;
    }
    write_chunks(file_, chunks);
    noticed += read_in_every_way() ? 0 : 1;
  }
  EXPECT_GT(noticed, 500);
}

TEST_F(Losses, DoNotCrashOnAbsurdNumbersInWellFormedChunks) {
  std::mt19937_64 random(2);
  const auto maybe_absurd = [&](auto& field) {
    const std::array<uint64_t, 5> values{0, random() % 12, UINT64_MAX, INT32_MAX, random()};
    if (random() % 12 == 0) field = values[random() % values.size()];
  };
  int noticed = 0;
  for (int round = 0; round < 1000; ++round) {
    ProfileBuilder changed = builder_;
    maybe_absurd(changed.context.sm_count);
    maybe_absurd(changed.context.probe_cost_ns[0]);
    maybe_absurd(changed.process.selection.sample_blocks);
    for (uint32_t& extent : changed.launches[0].grid) maybe_absurd(extent);
    for (uint32_t& extent : changed.launches[0].block) maybe_absurd(extent);
    std::vector<Chunk> chunks = changed.chunks();
    std::erase_if(chunks, [](const Chunk& chunk) { return chunk.type == ChunkType::kEvents; });
    for (format::EventBlock block : changed.event_blocks()) {
      for (format::WarpRun& run : block.runs) {
        maybe_absurd(run.key);
        if (!run.start) continue;
        auto& [launch, block_index, warp, sm] = *run.start;
        for (uint32_t* field : {&launch, &block_index, &warp, &sm}) maybe_absurd(*field);
      }
      for (format::Event& event : block.events) {
        maybe_absurd(event.time_ns);
        maybe_absurd(event.site);
        maybe_absurd(event.lanes);
      }
      chunks.push_back({ChunkType::kEvents, encode(block), random()});
    }
    write_chunks(file_, chunks);
    noticed += read_in_every_way() ? 0 : 1;
  }
  EXPECT_GT(noticed, 900);
}

}  // namespace
}  // namespace warpglass::test
