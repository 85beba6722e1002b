// From the records that a GPU would write, through the ring's reader, to a profile on disk.
#include <gmock/gmock.h>

#include <map>
#include <random>

#include "base/error.h"
#include "collect/calls/ring_reader.h"
#include "collect/core/worker_pool.h"
#include "format/settings.h"
#include "support/scratch_folder.h"

namespace warpglass::collect {
namespace {

using format::Event;
using instrument::Record;

constexpr uint32_t kSlots = format::kSmallestRingSlots;
constexpr uint32_t kEntrySite = 5;

struct Written {
  std::map<uint32_t, std::vector<Event>> events;  // by key
  std::map<uint32_t, format::WarpIdentity> starts;
  std::vector<format::Launch> launches;
  std::vector<format::ChunkType> chunks;
};

class Ring : public ::testing::Test {
 protected:
  // Shortly before the slot numbers come round.
  static constexpr uint32_t kFirstSlot = UINT32_MAX - 3 * kSlots;

  Ring() { host_side->consumed = kFirstSlot; }

  void push(Record record) {
    record.tagged |= (kFirstSlot + static_cast<uint32_t>(stream.size())) / kSlots << 24;
    stream.push_back(record);
  }

  void pass(uint32_t key, Event event, uint32_t flag = 0) {
    push({static_cast<uint32_t>(event.time_ns >> 32) << 24 | key, event.site | flag,
          static_cast<uint32_t>(event.time_ns), event.lanes});
    expected[key].push_back(event);
  }

  void start(uint32_t key, uint64_t time_ns, uint32_t block, uint32_t waited_ns = 0) {
    if (waited_ns != 0) expected[key].push_back({time_ns - waited_ns, kWaitSite, UINT32_MAX});
    pass(key, {time_ns, kEntrySite, UINT32_MAX}, instrument::kWarpStartFlag);
    push({static_cast<uint32_t>(time_ns >> 32), 131 * 32, 7, block});
    push({waited_ns, 0, 99, 0});
    push({2 << 16 | 16, 1, 1000, 3 << 16 | 4});
  }

  size_t copy(size_t first, size_t count) {
    return reader.take_copy(kFirstSlot + static_cast<uint32_t>(first),
                            std::span(stream).subspan(first, count));
  }

  void mail(size_t index) {
    const uint32_t slot = kFirstSlot + static_cast<uint32_t>(index);
    const Record& record = stream[index];
    host_side->mailbox[slot % host_side->mailbox.size()] = {
        {record.key, record.tagged, record.time_low, slot},
        {record.lanes, record.tagged, record.time_low, slot}};
  }

  Written read_back() {
    reader.flush();
    Written written;
    format::ChunkReader file(format::list_chunk_files(folder.path()).at(0));
    format::EventBlock block;
    while (const auto chunk = file.next()) {
      written.chunks.push_back(chunk->type);
      if (chunk->type == format::ChunkType::kLaunches) {
        written.launches = format::decode_launches(file.payload());
      }
      if (chunk->type != format::ChunkType::kEvents) continue;
      decode_events(file.payload(), block);
      auto next = block.events.begin();
      for (const format::WarpRun& run : block.runs) {
        if (run.start) written.starts[run.key] = *run.start;
        std::copy_n(next, run.events, std::back_inserter(written.events[run.key]));
        next += run.events;
      }
    }
    return written;
  }

  test::ScratchFolder folder;
  Recording recording{folder.path(), {}};
  std::unique_ptr<instrument::HostSide> host_side = std::make_unique<instrument::HostSide>();
  RingReader reader{*host_side, kSlots, EventPacker(recording, 2, 0)};
  std::vector<Record> stream;
  std::map<uint32_t, std::vector<Event>> expected;
};

TEST_F(Ring, AWarpsStartGivesItsPlaceAndLaunchEvenInPieces) {
  recording.hold_module({{.first_site = 1, .sites = std::vector<Site>(4)}});
  recording.hold_module({{.first_site = kEntrySite, .sites = std::vector<Site>(4)}});
  start(9, 1'700'000'000'000'000'000, 0, 640);
  EXPECT_EQ(copy(0, 2), 2);
  reader.flush();
  EXPECT_EQ(copy(2, 2), 2);
  const Written written = read_back();
  EXPECT_EQ(written.events, expected);
  EXPECT_EQ(written.starts.at(9), (format::WarpIdentity{7, 0, 0, 131}));
  EXPECT_THAT(written.launches, ::testing::ElementsAre(format::Launch{
                                    2, 7, kEntrySite, 99, {1000, 4, 3}, {16, 2, 1}}));
  using enum format::ChunkType;
  EXPECT_THAT(written.chunks, ::testing::ElementsAre(kProcess, kModule, kLaunches, kEvents));
}

TEST_F(Ring, StopsAtASlotThatStillHoldsTheLastLapsRecord) {
  start(1, 1000, 1);
  for (uint32_t i = 0; i < 6; ++i) pass(1, {2000 + i, 6, 1});
  stream[7].tagged -= 1 << 24;
  EXPECT_EQ(copy(0, 10), 7);
  mail(7);
  EXPECT_EQ(reader.take_mailbox(), 0);
  stream[7].tagged += 1 << 24;
  EXPECT_EQ(copy(0, 10), 3);
  EXPECT_EQ(host_side->consumed, kFirstSlot + 10);
  EXPECT_EQ(read_back().events, expected);
}

TEST_F(Ring, TimeRunsOnWhereItsStoredBitsComeRound) {
  constexpr uint64_t kRound = uint64_t{1} << 40;
  start(1, 5 * kRound - 100, 1);
  start(2, 5 * kRound - 90, 2);
  pass(1, {5 * kRound + 50, 6, 1});
  pass(2, {5 * kRound - 20, 6, 1});  // written a little out of order
  pass(2, {5 * kRound + 500'000'000'000, 6, 1});
  pass(1, {5 * kRound + 60, 6, 1});  // held for all that time
  pass(2, {5 * kRound + 1000'000'000'000, 6, 1});
  copy(0, stream.size());
  EXPECT_EQ(read_back().events, expected);
}

TEST_F(Ring, EachRecordArrivesOnceWhicheverWayItComes) {
  std::mt19937 random(11);
  uint64_t time_ns = uint64_t{1} << 50;
  for (uint32_t keys = 0; stream.size() < 150'000; time_ns += random() % 4 * 32) {
    if (keys == 0 || random() % 40 == 0) {
      start(keys * 512, time_ns, keys + 1, random() % 5 == 0 ? 96 : 0);
      ++keys;
    } else {
      const auto key = static_cast<uint32_t>(keys - 1 - random() % std::min(keys, 12U)) * 512;
      const auto lanes = static_cast<uint32_t>(random() % 3 == 0 ? random() : 1 << random() % 32);
      pass(key, {time_ns, static_cast<uint32_t>(random() % 9), lanes});
    }
  }
  for (size_t taken = 0; taken < stream.size();) {
    const size_t first = taken - std::min<size_t>(taken, random() % 50);  // some came already
    const size_t most = random() % 50 == 0 ? 40'000 : 900;
    const size_t count = std::min<size_t>(stream.size() - first, random() % most);
    if (random() % 2 == 0) {
      taken += copy(first, count);
    } else {
      for (size_t i = first; i < first + std::min<size_t>(count, 900); ++i) mail(i);
      taken += reader.take_mailbox();
    }
  }
  EXPECT_TRUE(read_back().events == expected);
}

TEST(Workers, DoEachJobOnceAndPassOnAFailure) {
  WorkerPool pool;
  std::vector<int> done(1000);
  pool.run(done.size(), [&](size_t job) { ++done[job]; });
  EXPECT_THAT(done, ::testing::Each(1));
  EXPECT_THROW(pool.run(5, [](size_t job) { job == 3 ? fail("no") : void(); }), Error);
  EXPECT_NO_THROW(pool.run(5, [](size_t) {}));
}

}  // namespace
}  // namespace warpglass::collect
