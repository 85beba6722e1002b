// The field lists must give the bytes that releases wrote, and refuse damage.
#include "format/recoding.h"

#include <gmock/gmock.h>

#include <random>
#include <set>

#include "base/error.h"
#include "format/source_archive.h"
#include "support/scratch_folder.h"

namespace warpglass::format {
namespace {

namespace fs = std::filesystem;
using Chunk = std::pair<ChunkType, Bytes>;

std::vector<fs::path> committed_files(const std::set<fs::path>& extensions) {
  std::vector<fs::path> files;
  for (const char* folder : {"examples/recordings", "tests"}) {
    for (const auto& entry : fs::recursive_directory_iterator(fs::path(PROJECT_FOLDER) / folder)) {
      if (extensions.contains(entry.path().extension())) files.push_back(entry.path());
    }
  }
  std::ranges::sort(files);
  return files;
}

std::vector<Chunk> chunks_of(const fs::path& file) {
  std::vector<Chunk> chunks;
  ChunkReader reader(file);
  while (const auto header = reader.next()) chunks.emplace_back(header->type, reader.payload());
  EXPECT_EQ(reader.problem(), "") << file;
  return chunks;
}

// A record that was written before these got their last fields comes back with those fields.
bool has_gained_fields(ChunkType type) {
  using enum ChunkType;
  return std::set{
      kProcess, kContext, kModule, kLoss, kSamples, kTimelineWindow, kTimelineDefinitions}
      .contains(type);
}

// Some fixtures have secrets in their commands, which are masked as they are read.
Bytes with_secrets_masked(const Bytes& payload) {
  std::string bytes(payload.begin(), payload.end());
  const auto stored = [](const std::string& text) { return static_cast<char>(text.size()) + text; };
  for (const auto& [secret, mask] :
       {std::pair("--token=PLANTED_TOKEN", "--token=***"), std::pair("PLANTED_PASSWORD", "***")}) {
    const size_t at = bytes.find(stored(secret));
    if (at != std::string::npos) bytes.replace(at, stored(secret).size(), stored(mask));
  }
  return {bytes.begin(), bytes.end()};
}

EventBlock events_in(ByteView payload) {
  EventBlock block;
  decode_events(payload, block);
  return block;
}

// Types that the committed profiles may lack, with their bytes written out.
std::vector<std::tuple<ChunkType, Bytes, Bytes>> written_out_records() {
  return {{ChunkType::kLimiter,
           encode(LimiterRun{"k", 300, {1, 2, 3}, {4, 5, 6}, "", 7, 8, 9, 10, 11, 12, 13, 14, 15}),
           {1, 'k', 0xac, 2, 1, 2, 3, 4, 5, 6, 0, 7, 8, 9, 10, 11, 12, 13, 14, 15}},
          {ChunkType::kSmCounts,
           encode(SmCounts{1, "k", {{"a", {2, 128}}, {"b", {}}}}),
           {1, 1, 'k', 2, 1, 'a', 2, 2, 0x80, 1, 1, 'b', 0}},
          {ChunkType::kProbeRecords,
           encode(ProbeRecords{1, 2, 3, {0x0504}}),
           {1, 2, 3, 8, 4, 5, 0, 0, 0, 0, 0, 0}},
          {ChunkType::kLoss,
           encode(Loss{Loss::Kind::kRecordsUnread, "s", "c", 4}),
           {3, 1, 's', 1, 'c', 4}},
          {ChunkType::kFolded, encode(Folded{"f", true}), {1, 'f', 1}},
          {ChunkType::kHostLost, encode(host::Lost{1, 2, 3, 4, 5}), {1, 2, 3, 4, 5}}};
}

TEST(CommittedProfiles, EachChunkIsEncodedAgainAsItWasWritten) {
  std::set<ChunkType> types;
  for (const fs::path& file : committed_files({kFileExtension, host::kExtension})) {
    for (const auto& [type, payload] : chunks_of(file)) {
      types.insert(type);
      const Bytes written = type == ChunkType::kProcess ? with_secrets_masked(payload) : payload;
      Bytes again = recoded(type, payload);
      // How events are packed is the writer's choice.
      if (type == ChunkType::kEvents) {
        EXPECT_TRUE(events_in(again) == events_in(written)) << file;
        continue;
      }
      if (has_gained_fields(type) && again.size() > written.size()) again.resize(written.size());
      EXPECT_TRUE(again == written) << file << ", type " << static_cast<uint32_t>(type);
    }
  }
  for (const auto& [type, encoded, expected] : written_out_records()) {
    types.insert(type);
    EXPECT_EQ(encoded, expected);
    EXPECT_EQ(recoded(type, expected), expected);
  }
  EXPECT_GE(types.size(), 28U) << "some type of chunk is no longer covered";
}

TEST(CommittedProfiles, EachSourceArchiveIsWrittenAgainAsItWas) {
  const std::vector<fs::path> files = committed_files({kSourceExtension});
  ASSERT_FALSE(files.empty());
  for (const fs::path& file : files) {
    const test::ScratchFolder original;
    const test::ScratchFolder copy;
    fs::copy(file, original.path());
    write_source_archive(copy.path(), read_source_archives(original.path()));
    EXPECT_TRUE(chunks_of(list_source_archives(copy.path()).at(0)) == chunks_of(file)) << file;
  }
}

// The shortest payload of each type that has more than a few bytes, or else any.
std::map<ChunkType, Bytes> short_payloads() {
  const auto rank = [](const Bytes& bytes) { return std::pair(bytes.size() < 32, bytes.size()); };
  std::map<ChunkType, Bytes> payloads;
  for (const auto& [type, encoded, expected] : written_out_records()) payloads[type] = expected;
  for (const fs::path& file : committed_files({kFileExtension, host::kExtension})) {
    for (const auto& [type, payload] : chunks_of(file)) {
      Bytes& kept = payloads.try_emplace(type, payload).first->second;
      if (rank(payload) < rank(kept)) kept = payload;
    }
  }
  // These have no field list, and tests of their own.
  for (const auto type : {ChunkType::kEnd, ChunkType::kEvents, ChunkType::kTimelineBatch}) {
    payloads.erase(type);
  }
  return payloads;
}

TEST(FieldLists, IgnoreFieldsThatANewerReleaseAdds) {
  for (const auto& [type, payload] : short_payloads()) {
    const Bytes current = recoded(type, payload);
    Bytes newer = current;
    append_varints(newer, {1, 300});
    EXPECT_TRUE(recoded(type, newer) == current) << static_cast<uint32_t>(type);
  }
}

TEST(FieldLists, RefuseDamageOrGiveARecordThatIsWhole) {
  std::mt19937 random(1);
  for (const auto& [type, payload] : short_payloads()) {
    size_t refused = 0;
    for (int round = 0; round < 60; ++round) {
      Bytes damaged = payload;
      const size_t at = random() % std::min<size_t>(damaged.size(), 256);
      if (round % 3 == 0) damaged.resize(at);
      if (round % 3 == 1) damaged[at] = static_cast<uint8_t>(random());
      // As the length of a list, this would take all memory.
      if (round % 3 == 2)
        damaged.insert(damaged.begin() + at, {0xff, 0xff, 0xff, 0xff, 0xff, 0x7f});
      Bytes accepted;
      try {
        accepted = recoded(type, damaged);
      } catch (const Error&) {
        ++refused;
        continue;
      }
      EXPECT_TRUE(recoded(type, accepted) == accepted) << static_cast<uint32_t>(type);
    }
    EXPECT_GT(refused, 0U) << static_cast<uint32_t>(type);
  }
}

TEST(FieldLists, NameWhatIsImpossible) {
  using enum ChunkType;
  const std::vector<std::tuple<ChunkType, Bytes, const char*>> records{
      {kProcess, encode(Process{.selection = {.sample_blocks = 0}}), "one block in 0"},
      {kLoss, encode(Loss{static_cast<Loss::Kind>(999)}), "unknown kind 999"},
      {kModule, encode(Module{{.sites = {Site{}}}}), "a function that is not there"},
      {kCounters, encode(Counters{.launches = {{.values = {1}}}}), "one value for each metric"},
      {kLiveSetUp, encode(LiveSetUp{}), "no interval"},
      {kLiveSamples, encode(LiveSamples{0, {{5, 9}, {8, 12}}}), "out of order"},
      {kLimiter, encode(LimiterRun{}), "has no time"},
      {kTimelineDefinitions, encode(timeline::Definitions{0}), "impossible number"},
      {kProbedModule, encode(ProbedKernel{.files = {{"f", {{.size = 0}}}}}), "impossible size"},
      {kHostEvents, encode(std::vector{host::Event{.running_ns = 1}}), "impossible times"},
      {kHostEvents, encode(std::vector<host::Event>(host::kMaxChunkEvents + 1)), "too many"}};
  for (const auto& record : records) {
    EXPECT_THAT([&] { recoded(std::get<0>(record), std::get<1>(record)); },
                testing::ThrowsMessage<Error>(testing::HasSubstr(std::get<2>(record))));
  }
}

}  // namespace
}  // namespace warpglass::format
