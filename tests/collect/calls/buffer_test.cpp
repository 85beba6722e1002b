// From the pages that a GPU would write, through the buffer's reader, to a profile on disk.
#include <gmock/gmock.h>

#include <map>
#include <random>

#include "base/error.h"
#include "collect/calls/buffer_reader.h"
#include "collect/core/worker_pool.h"
#include "support/scratch_folder.h"

namespace warpglass::collect {
namespace {

using format::Event;
using instrument::Grant;
using instrument::PageWord;
using instrument::Record;

constexpr uint32_t kPageSlots = 16;
constexpr uint32_t kPageBytes = kPageSlots * sizeof(Record);
constexpr uint32_t kPageWords = kPageBytes / sizeof(PageWord);
constexpr uint32_t kPages = instrument::kFewestPages;
constexpr uint32_t kEntrySite = 5;
constexpr uint64_t kAddress = 0x7f'ffff'0000;

struct Written {
  std::map<uint32_t, std::vector<Event>> events;  // by stream
  std::map<uint32_t, format::WarpIdentity> starts;
  std::vector<format::Launch> launches;
  std::vector<format::ChunkType> chunks;
};

// Plays the GPU's part.
class Pages : public ::testing::Test {
 protected:
  using Copy = std::pair<BufferReader::Unread, std::vector<PageWord>>;

  PageWord* at(uint64_t address) { return &memory.at((address - kAddress) / sizeof(PageWord)); }

  // False while the stream has to wait.
  bool make_room(uint32_t index, uint32_t slots) {
    instrument::Stream& stream = table->streams[index];
    if (stream.end - static_cast<uint32_t>(stream.cursor) >= slots * sizeof(Record)) return true;
    if (!drawn.contains(index)) drawn[index] = next_ticket++;
    const uint32_t ticket = drawn[index];
    auto& [grant, receipt] = tickets[ticket % kPages];
    if (grant.ticket != ticket && (grant.bytes_and_flags & Grant::kForAnyTicket) == 0) {
      host_side->wanted_ticket = ticket;
      return false;
    }
    drawn.erase(index);
    if ((grant.bytes_and_flags & Grant::kSendFirst) != 0) {
      std::copy_n(at(grant.page), kPageWords,
                  &host_side->mailbox[ticket * kPageWords % host_side->mailbox.size()]);
      ++pages_sent;
    }
    if ((grant.bytes_and_flags & Grant::kClearFirst) != 0)
      std::fill_n(at(grant.page), kPageWords, 0);
    receipt = {++time_ns, ticket, static_cast<uint32_t>(stream.cursor << 16) | index * 32};
    stream = {grant.page, static_cast<uint32_t>(grant.page + kPageBytes - sizeof(Record)), 1};
    write(index, {time_ns - 1, kWaitSite, 0});
    return true;
  }

  void write(uint32_t stream, Event event) {
    write_slot(stream, {event.time_ns, event.site, event.lanes});
    expected[stream].push_back(event);
  }

  void write_slot(uint32_t stream, Record slot) {
    write_word(stream, slot.time_ns, slot.time_ns >> 32);
    write_word(stream, slot.site, slot.lanes);
  }

  void write_word(uint32_t stream, uint32_t low, uint32_t high) {
    *at(table->streams[stream].cursor) = uint64_t{high} << 32 | low;
    table->streams[stream].cursor += sizeof(PageWord);
  }

  void pass(uint32_t stream, uint32_t site, uint32_t lanes) {
    if (!make_room(stream, 1)) return;
    const Event last = expected[stream].back();
    if (last.lanes != lanes || last.time_ns >> 32 != time_ns >> 32)
      return write(stream, {time_ns++, site, lanes});
    write_word(stream, time_ns, site | instrument::kBriefFlag);
    expected[stream].push_back({time_ns++, site, lanes});
  }

  void start(uint32_t stream, uint32_t block) {
    if (table->streams[stream].cursor % sizeof(Record) != 0)
      write_word(stream, 77, instrument::kBriefFlag);
    if (!make_room(stream, instrument::kWarpStartSlots)) return;
    write_slot(stream, {time_ns, instrument::kWarpStartFlag | 1 << 16 | 131 * 32, 2 << 16 | 16});
    write_slot(stream, {time_ns, 7, block});
    write_slot(stream, {time_ns, UINT32_MAX, 1});
    write_slot(stream, {time_ns, 1000, 3 << 16 | 4});
    write(stream, {time_ns, kEntrySite, UINT32_MAX});
  }

  std::vector<Copy> copy(const std::vector<BufferReader::Unread>& pages) {
    std::vector<Copy> copies;
    for (const BufferReader::Unread& page : pages) {
      const PageWord* const first = at(buffer.address_of(page.page));
      copies.emplace_back(page, std::vector(first, first + kPageWords));
    }
    return copies;
  }

  size_t take(const std::vector<Copy>& copies) {
    size_t taken = 0;
    for (const auto& [page, slots] : copies) taken += reader.take(page, slots);
    reader.grant_free_pages();
    return taken;
  }

  size_t sweep() { return take(copy(reader.unread(kPages, table.get()))); }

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
  std::vector<PageWord> memory = std::vector<PageWord>(size_t{kPages} * kPageWords);
  std::unique_ptr<instrument::StreamTable> table = std::make_unique<instrument::StreamTable>();
  std::unique_ptr<instrument::HostSide> host_side = std::make_unique<instrument::HostSide>();
  std::vector<instrument::Ticket> tickets = std::vector<instrument::Ticket>(kPages);
  Buffer buffer{0, kAddress, kPageBytes, true, host_side.get(), tickets};
  FoldChooser folding{recording, false};
  StampTable stamps;
  BufferReader reader{buffer, EventPacker(recording, folding, stamps, 2, 0)};
  uint32_t next_ticket = buffer.first_ticket();
  std::map<uint32_t, uint32_t> drawn;  // the tickets of the streams that wait
  uint64_t time_ns = 1'700'000'000'000'000'000;
  size_t pages_sent = 0;
  std::map<uint32_t, std::vector<Event>> expected;
};

TEST_F(Pages, AWarpsStartGivesItsPlaceAndLaunchEvenInPieces) {
  recording.hold_module({{.first_site = 1, .sites = std::vector<Site>(4)}});
  recording.hold_module({{.first_site = kEntrySite, .sites = std::vector<Site>(4)}});
  start(9, 0);
  std::vector<Copy> early = copy(reader.unread(1, table.get()));
  early.at(0).second[6] = {};
  EXPECT_EQ(take(early), instrument::kWordsInRecord);
  reader.flush();
  EXPECT_EQ(sweep(), instrument::kWarpStartSlots * instrument::kWordsInRecord);
  const Written written = read_back();
  EXPECT_EQ(written.events, expected);
  EXPECT_EQ(written.starts.at(9), (format::WarpIdentity{7, 0, 0, 131}));
  EXPECT_THAT(written.launches, ::testing::ElementsAre(format::Launch{
                                    2, 7, kEntrySite, 0x1'ffff'ffff, {1000, 4, 3}, {16, 2, 1}}));
  using enum format::ChunkType;
  EXPECT_THAT(written.chunks,
              ::testing::ElementsAre(kProcess, kEvents, kModule, kLaunches, kEvents));
}

TEST_F(Pages, StampsBecomeRecordsInTheOrderOfTimeWhereverCopiesAndPagesEnd) {
  recording.hold_module({{.first_site = 1, .sites = std::vector<Site>(9)}});
  const std::vector<uint32_t> stamped{6, 7, 8};
  stamps.add(9, stamped);
  std::mt19937 random(3);
  start(0, 0);
  for (int turn = 0; turn < 300; ++turn) {
    std::array<uint32_t, 4> times{};
    time_ns += time_ns % 2;
    const size_t held_up_at = random() % 40;
    for (size_t i = 0; i < stamped.size(); ++i) {
      time_ns += i == held_up_at ? 9'000'000'000 : random() % 3 * 32;
      times[i] = random() % 4 != 0 ? static_cast<uint32_t>(time_ns) : instrument::kNoStamp;
      if (times[i] != instrument::kNoStamp) expected[0].push_back({time_ns, stamped[i], 0xff});
    }
    time_ns += 32;
    ASSERT_TRUE(make_room(0, 3));
    if (random() % 2 == 0) sweep();
    write(0, {time_ns, 9, 0xff});
    for (size_t first = 0; first < times.size(); first += 2) {
      if (random() % 2 == 0) sweep();
      write_slot(0, {time_ns, times[first], times[first + 1]});
    }
  }
  sweep();
  EXPECT_EQ(read_back().events, expected);
}

TEST_F(Pages, AnIdleStreamIsCopiedOnlyIfItHasNewRecords) {
  start(3, 1);
  table->streams[3].claims = 0;
  EXPECT_GT(sweep(), 0);
  EXPECT_THAT(reader.unread(1, table.get()), ::testing::IsEmpty());
  pass(3, 6, UINT32_MAX);
  EXPECT_EQ(sweep(), 1);
}

TEST_F(Pages, ARecordThatComesInHalvesIsTakenOnlyWithBoth) {
  start(0, 1);
  pass(0, 6, UINT32_MAX);
  sweep();
  pass(0, 7, 0xf0);
  pass(0, 8, 0xf0);
  std::vector<Copy> early = copy(reader.unread(1, table.get()));
  early.at(0).second[table->streams[0].cursor % kPageBytes / sizeof(PageWord) - 2] = 0;
  EXPECT_EQ(take(early), 0);
  EXPECT_EQ(sweep(), 3);
  EXPECT_EQ(read_back().events, expected);
}

TEST_F(Pages, AWarpThatKeepsItsPageHoldsUpNoOther) {
  start(0, 1);
  for (uint32_t i = 0; i < 20 * kPages * kPageSlots; ++i) {
    pass(1, 6, i + 1);
    if (i % 1000 == 0) take(copy(reader.unread(kPages, nullptr)));
  }
  EXPECT_FALSE(reader.was_full());
  pass(0, 7, 1);
  sweep();
  EXPECT_TRUE(read_back().events == expected);
}

TEST_F(Pages, NoWarpWaitsOnceTheyAreAbandoned) {
  while (drawn.empty()) pass(1, 6, 1);
  EXPECT_TRUE(reader.was_full());
  reader.abandon();
  for (uint32_t i = 0; i < 2 * kPages * kPageSlots; ++i) pass(1, 6, 1);
  EXPECT_THAT(drawn, ::testing::IsEmpty());
  EXPECT_EQ(sweep(), 0);
}

// A copy may be held up for long after its pages were chosen, while warps send those themselves.
TEST_F(Pages, EachRecordArrivesOnceAndInOrderWhicheverWayItComes) {
  std::mt19937 random(11);
  const auto run_warps = [&](size_t steps, bool is_blocked) {
    for (size_t step = 0; step < steps; ++step) {
      // Some streams are far busier than others.
      const auto stream = static_cast<uint32_t>(random() % (1 + random() % instrument::kStreams));
      if (random() % 40 == 0 && !drawn.contains(stream)) start(stream, 1);
      if (drawn.contains(stream)) make_room(stream, kPageSlots);
      if (random() % 5000 == 0) time_ns += 3'000'000'000;
      pass(stream, 1 + random() % 9, random() % 3 == 0 ? random() | 1 : stream + 1);
      if (is_blocked && step % 64 == 0) reader.serve_waiting_warps();
    }
  };
  for (int round = 0; round < 400; ++round) {
    const auto pages = reader.unread(random() % 100, random() % 3 == 0 ? table.get() : nullptr);
    const bool is_blocked = random() % 4 == 0;
    run_warps(random() % (is_blocked ? 8000 : 300), is_blocked);
    const std::vector<Copy> copies = copy(pages);
    run_warps(random() % 300, is_blocked);
    take(copies);
  }
  while (sweep() > 0 || !drawn.empty()) {
    for (const auto& [stream, ticket] : std::map(drawn)) make_room(stream, kPageSlots);
  }
  EXPECT_GT(pages_sent, 1000);
  EXPECT_GT(next_ticket, pages_sent + 10 * kPages);
  EXPECT_TRUE(read_back().events == expected);
}

TEST(Workers, DoEachJobOnceAndPassOnAFailure) {
  WorkerPool pool;
  std::vector<int> done(1000);
  pool.run(done.size(), [&](size_t job, unsigned) { ++done[job]; });
  EXPECT_THAT(done, ::testing::Each(1));
  EXPECT_THROW(pool.run(5, [](size_t job, unsigned) { job == 3 ? fail("no") : void(); }), Error);
  EXPECT_NO_THROW(pool.run(5, [](size_t, unsigned) {}));
}

}  // namespace
}  // namespace warpglass::collect
