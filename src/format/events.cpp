#include "format/events.h"

#include <algorithm>
#include <array>
#include <bit>

#include "base/compression.h"
#include "base/error.h"

namespace warpglass::format {
namespace {

// An event's code byte is 16 * (how its site is found) + (how its lanes are found).
constexpr unsigned kLiteralSite = 2;
constexpr unsigned kRecentMasks = 14;
constexpr unsigned kSingleLane = 14;
constexpr unsigned kLiteralMask = 15;
constexpr size_t kMaxColumnBytes = kMaxEventsInBlock * 32;

// Remembers the two sites that last followed each site: code mostly takes the same way again.
class SitePredictor {
 public:
  std::array<uint32_t, 2>& after(uint32_t site) { return successors_[site % successors_.size()]; }

 private:
  std::array<std::array<uint32_t, 2>, 2048> successors_{};
};

// Moves the entry at `position` (or drops the last one) and puts `value` in front.
template <size_t N>
void move_to_front(std::array<uint32_t, N>& list, unsigned position, uint32_t value) {
  if (position == 0) return;
  const size_t last = std::min<size_t>(position, N - 1);
  for (size_t i = 0; i <= last; ++i) std::swap(list[i], value);
}

template <size_t N>
unsigned position_in(const std::array<uint32_t, N>& list, uint32_t value) {
  unsigned position = 0;
  while (position < N && list[position] != value) ++position;
  return position;
}

enum Column { kRuns, kCodes, kSites, kLanes, kMasks, kTimes, kColumns };
using Columns = std::array<Bytes, kColumns>;

struct Clock {
  uint64_t base_ns = 0;
  unsigned shift = 0;  // the timer's step is a power of two, whose zero bits need no storing
};

Clock choose_clock(const EventBlock& block) {
  if (block.events.empty()) return {};
  const uint64_t any = block.events.front().time_ns;
  uint64_t base = any;
  uint64_t used_bits = 0;
  for (const Event& event : block.events) {
    base = std::min(base, event.time_ns);
    used_bits |= event.time_ns ^ any;
  }
  return {base, used_bits == 0 ? 0 : static_cast<unsigned>(std::countr_zero(used_bits))};
}

void encode_run_header(const WarpRun& run, uint32_t previous_key, Bytes& column) {
  append_varint(column, static_cast<uint32_t>(run.key - previous_key));
  append_varint(column, uint64_t{run.events} * 2 + (run.start ? 1 : 0));
  if (!run.start) return;
  for (const uint32_t field : {run.start->launch, run.start->block, run.start->warp, run.start->sm})
    append_varint(column, field);
}

void encode_run(std::span<const Event> events, Clock clock, SitePredictor& predictor,
                Columns& columns) {
  std::array<uint32_t, kRecentMasks> recent_masks{UINT32_MAX};
  Event previous{clock.base_ns};
  // These two columns have an entry for each event, so they are filled without a check each time.
  Bytes& times = columns[kTimes];
  columns[kCodes].resize(columns[kCodes].size() + events.size());
  times.resize(times.size() + events.size() * kLongestVarint);
  uint8_t* next_code = std::to_address(columns[kCodes].end()) - events.size();
  uint8_t* next_time = std::to_address(times.end()) - events.size() * kLongestVarint;
  for (const Event event : events) {
    auto& likely_sites = predictor.after(previous.site);
    const unsigned site_code = position_in(likely_sites, event.site);
    if (site_code == kLiteralSite) append_varint(columns[kSites], event.site);
    move_to_front(likely_sites, site_code, event.site);

    unsigned mask_code = position_in(recent_masks, event.lanes);
    move_to_front(recent_masks, mask_code, event.lanes);
    if (mask_code == kRecentMasks && std::has_single_bit(event.lanes)) {
      mask_code = kSingleLane;
      columns[kLanes].push_back(static_cast<uint8_t>(std::countr_zero(event.lanes)));
    } else if (mask_code == kRecentMasks) {
      mask_code = kLiteralMask;
      append(columns[kMasks], event.lanes);
    }
    *next_code++ = static_cast<uint8_t>(site_code * 16 + mask_code);
    next_time = write_varint(next_time, (event.time_ns - previous.time_ns) >> clock.shift);
    previous = event;
  }
  times.resize(static_cast<size_t>(next_time - times.data()));
}

// The same list for decoding, without a loop: the masks stay in their slots, and a number holds the
// slots' order, four bits for each.
class RecentMasks {
 public:
  // Moves the entry at `position` to the front.
  uint32_t& take(unsigned position) {
    const uint64_t slot = order_ >> 4 * position & 15;
    const uint64_t before = (uint64_t{1} << 4 * position) - 1;
    order_ = (order_ & ~before << 4) | (order_ & before) << 4 | slot;
    return slots_[slot];
  }

 private:
  uint64_t order_ = 0xdc'ba98'7654'3210;
  std::array<uint32_t, kRecentMasks> slots_{UINT32_MAX};
};

class RunDecoder {
 public:
  RunDecoder(const Columns& columns, Clock clock)
      : codes_(columns[kCodes]),
        sites_(columns[kSites]),
        lanes_(columns[kLanes]),
        masks_(columns[kMasks]),
        times_(columns[kTimes]),
        clock_(clock) {}

  void decode(std::span<Event> events) {
    RecentMasks recent_masks;
    Event current{clock_.base_ns};
    // As copies, these two can stay in registers.
    ByteReader codes = codes_;
    ByteReader times = times_;
    for (Event& event : events) {
      const unsigned code = codes.byte();
      const unsigned site_code = code / 16;
      auto& likely_sites = predictor_.after(current.site);
      current.site = site_code < kLiteralSite ? likely_sites[site_code] : sites_.varint32();
      likely_sites[1] = likely_sites[site_code == 0 ? 1 : 0];
      likely_sites[0] = current.site;

      const unsigned mask_code = code % 16;
      uint32_t& lanes = recent_masks.take(std::min(mask_code, kRecentMasks - 1));
      if (mask_code >= kRecentMasks)
        lanes = mask_code == kSingleLane ? 1U << (lanes_.byte() % 32) : masks_.fixed<uint32_t>();
      current.lanes = lanes;
      current.time_ns += times.varint() << clock_.shift;
      event = current;
    }
    codes_ = codes;
    times_ = times;
  }

 private:
  ByteReader codes_, sites_, lanes_, masks_, times_;
  Clock clock_;
  SitePredictor predictor_;
};

void decode_run_headers(ByteView column, std::vector<WarpRun>& runs) {
  runs.clear();
  uint32_t key = 0;
  size_t events = 0;
  for (ByteReader reader(column); !reader.at_end();) {
    key += reader.varint32();
    const uint32_t length_and_start = reader.varint32();
    WarpRun run{key, length_and_start / 2};
    if (length_and_start % 2 != 0) {
      run.start = {reader.varint32(), reader.varint32(), reader.varint32(), reader.varint32()};
    }
    events += run.events;
    if (run.events == 0 || events > kMaxEventsInBlock) fail("it is damaged (a run's length)");
    runs.push_back(run);
  }
}

}  // namespace

Bytes encode(const EventBlock& block) {
  const Clock clock = choose_clock(block);
  Columns columns;
  columns[kCodes].reserve(block.events.size());
  columns[kTimes].reserve(block.events.size() * 2);
  SitePredictor predictor;
  std::span<const Event> events = block.events;
  uint32_t previous_key = 0;
  for (const WarpRun& run : block.runs) {
    if (run.events > events.size()) fail("a block's runs are longer than its events");
    encode_run_header(run, previous_key, columns[kRuns]);
    encode_run(events.first(run.events), clock, predictor, columns);
    events = events.subspan(run.events);
    previous_key = run.key;
  }

  Bytes payload;
  append_varint(payload, block.context);
  append_varint(payload, block.buffer);
  append_varint(payload, clock.base_ns);
  append_varint(payload, clock.shift);
  for (const Bytes& column : columns) {
    append_varint(payload, column.size());
    if (!column.empty()) append_blob(payload, zstd_compress(column));
  }
  return payload;
}

uint32_t buffer_of_events(ByteView payload) {
  ByteReader reader(payload);
  reader.varint32();
  return reader.varint32();
}

void decode_events(ByteView payload, EventBlock& block) {
  ByteReader reader(payload);
  block.context = reader.varint32();
  block.buffer = reader.varint32();
  const Clock clock{reader.varint(), reader.varint32()};
  if (clock.shift >= 64) fail("it is damaged (the timer's step)");
  thread_local ZstdDecompressor zstd;
  Columns columns;
  for (Bytes& column : columns) {
    const uint64_t size = reader.varint();
    if (size > kMaxColumnBytes) fail("it is damaged (a column has {} bytes)", size);
    if (size > 0) column = zstd.decompress(reader.blob(), size);
  }

  decode_run_headers(columns[kRuns], block.runs);
  size_t total = 0;
  for (const WarpRun& run : block.runs) total += run.events;
  if (total != columns[kCodes].size()) fail("it is damaged (runs and events do not match)");
  block.events.resize(total);
  RunDecoder decoder(columns, clock);
  std::span<Event> events = block.events;
  for (const WarpRun& run : block.runs) {
    decoder.decode(events.first(run.events));
    events = events.subspan(run.events);
  }
}

}  // namespace warpglass::format
