#include "format/events.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "base/error.h"

namespace warpglass::format {
namespace {

// An event's code byte is 16 * (how its site is found) + (how its lanes are found).
constexpr unsigned kLiteralSite = 2;
constexpr unsigned kRecentMasks = 14;
constexpr unsigned kSingleLane = 14;
constexpr unsigned kLiteralMask = 15;
// In the second layout, a larger byte stands for a stretch of zeros.
constexpr unsigned kLargestCode = 47;
constexpr unsigned kLongestStretchOfZeros = 255 - kLargestCode;
constexpr unsigned kSecondLayout = 64;  // is added to the shift
constexpr size_t kMaxColumnBytes = kMaxEventsInBlock * 32;

// Runs of one payload are seldom further apart, and one that is earlier than the base takes more
// bytes.
constexpr uint64_t kBaseBeforeFirstRunNs = 1 << 25;

enum Column { kRuns, kCodes, kSites, kLanes, kMasks, kTimes, kColumns };
using Columns = std::array<Bytes, kColumns>;

struct Clock {
  uint64_t base_ns = 0;
  unsigned shift = 0;
};

// The number of low bits in which all of the events' times equal this one.
unsigned equal_low_bits(std::span<const Event> events, uint64_t time_ns) {
  uint64_t differing = 0;
#pragma GCC unroll 8
  for (const Event& event : events) differing |= event.time_ns ^ time_ns;
  return static_cast<unsigned>(std::countr_zero(differing));
}

void encode_run_header(const WarpRun& run, uint32_t previous_key, Bytes& column) {
  append_varint(column, static_cast<uint32_t>(run.key - previous_key));
  append_varint(column, uint64_t{run.events} * 2 + (run.start ? 1 : 0));
  if (!run.start) return;
  for (const uint32_t field : {run.start->launch, run.start->block, run.start->warp, run.start->sm})
    append_varint(column, field);
}

// A list in which a mask that is used moves to the front. The masks stay in their slots, and a
// number holds the slots' order, four bits for each.
class RecentMasks {
 public:
  // Moves the entry at `position` to the front.
  uint32_t& take(unsigned position) {
    const uint64_t slot = order_ >> 4 * position & 15;
    const uint64_t before = (uint64_t{1} << 4 * position) - 1;
    order_ = (order_ & ~before << 4) | (order_ & before) << 4 | slot;
    return slots_[slot];
  }

  // Puts the mask in front, and gives the position that it had. It is taken for new, and gets
  // kRecentMasks, also if a later one had its hash.
  unsigned put(uint32_t mask) {
    constexpr uint64_t kOnes = 0x11'1111'1111'1111;
    uint8_t& slot = slot_by_hash_[hash(mask)];
    const uint64_t differing = order_ ^ slot * kOnes;
    const uint64_t zero_digits = (differing - kOnes) & ~differing & 8 * kOnes;
    const unsigned position = slots_[slot] == mask
                                  ? static_cast<unsigned>(std::countr_zero(zero_digits)) / 4
                                  : kRecentMasks;
    take(std::min(position, kRecentMasks - 1)) = mask;
    slot = order_ & 15;
    return position;
  }

 private:
  static uint32_t hash(uint32_t mask) { return mask * 0x9e3779b1 >> 24; }

  uint64_t order_ = 0xdc'ba98'7654'3210;
  std::array<uint32_t, kRecentMasks> slots_{UINT32_MAX};
  std::array<uint8_t, 256> slot_by_hash_{};
};

// A long trace must be quick, so its columns are searched for repeats only if that saves a third.
constexpr uint32_t kPayloadsBeforeTrials = 4;
constexpr uint32_t kPayloadsForATrial = 32;

Redundancy redundancy_of(ByteView column) {
  Bytes searched;
  Bytes unsearched;
  append_zstd_blob(searched, column, Redundancy::kRepeats);
  append_zstd_blob(unsearched, column, Redundancy::kNoise);
  return 3 * searched.size() <= 2 * unsearched.size() ? Redundancy::kRepeats : Redundancy::kNoise;
}

void add_new_masks(std::span<uint32_t> masks, Columns& columns) {
  size_t literals = 0;
  for (const uint32_t mask : masks) {
    if (std::has_single_bit(mask)) {
      columns[kLanes].push_back(static_cast<uint8_t>(std::countr_zero(mask)));
    } else {
      masks[literals++] = mask;
    }
  }
  append_bytes(columns[kMasks], view_of(std::span<const uint32_t>(masks.first(literals))));
}

class RunDecoder {
 public:
  RunDecoder(const Columns& columns, Clock clock, bool is_second_layout)
      : codes_(columns[kCodes]),
        sites_(columns[kSites]),
        lanes_(columns[kLanes]),
        masks_(columns[kMasks]),
        times_(columns[kTimes]),
        clock_(clock),
        site_before_mask_(is_second_layout ? UINT32_MAX : 0) {}

  [[nodiscard]] bool at_end() const { return codes_.at_end(); }

  void decode(std::span<Event> events) {
    RecentMasks recent_masks;
    Event current{clock_.base_ns, 0, UINT32_MAX};
    uint32_t history = 0;
    // As a copy, this can stay in registers.
    ByteReader times = times_;
    const auto add = [&](Event& event, uint32_t site) {
      history = SitePredictor::history(site, current.site & site_before_mask_);
      current.site = site;
      current.time_ns += times.varint() << clock_.shift;
      event = current;
    };
    while (!events.empty()) {
      const unsigned code = codes_.byte();
      if (code == 0 || code > kLargestCode) {
        const size_t count = code == 0 ? 1 : code - kLargestCode;
        if (count > events.size()) fail("it is damaged (runs and events do not match)");
        for (Event& event : events.first(count)) add(event, predictor_.after(history)[0]);
        events = events.subspan(count);
        continue;
      }
      const unsigned mask_code = code % 16;
      uint32_t& lanes = recent_masks.take(std::min(mask_code, kRecentMasks - 1));
      if (mask_code >= kRecentMasks)
        lanes = mask_code == kSingleLane ? 1U << (lanes_.byte() % 32) : masks_.fixed<uint32_t>();
      current.lanes = lanes;

      const unsigned site_code = code / 16;
      auto& likely_sites = predictor_.after(history);
      const uint32_t site = site_code < kLiteralSite ? likely_sites[site_code] : sites_.varint32();
      likely_sites = {site, likely_sites[site_code == 0 ? 1 : 0]};
      add(events.front(), site);
      events = events.subspan(1);
    }
    times_ = times;
  }

 private:
  ByteReader codes_, sites_, lanes_, masks_, times_;
  Clock clock_;
  uint32_t site_before_mask_;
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

void EventEncoder::allow_for(std::span<const Event> events) {
  if (!events.empty()) shift_ = std::min(shift_, equal_low_bits(events, events.front().time_ns));
}

bool EventEncoder::add(const WarpRun& run, std::span<const Event> events) {
  if (event_count_ == 0) base_ns_ = events.front().time_ns - kBaseBeforeFirstRunNs;
  if (const unsigned bits = equal_low_bits(events, base_ns_); bits < shift_) {
    if (event_count_ > 0) return false;
    shift_ = bits;
  }
  encode_run_header(run, std::exchange(previous_key_, run.key), columns_[kRuns]);
  add_events(events);
  event_count_ += events.size();
  first_ns_ = std::min(first_ns_, events.front().time_ns);
  last_ns_ = std::max(last_ns_, events.back().time_ns);
  return true;
}

void EventEncoder::add_events(std::span<const Event> events) {
  RecentMasks recent_masks;
  Event previous{base_ns_, 0, UINT32_MAX};
  uint32_t history = 0;
  const unsigned shift = shift_;
  while (!events.empty()) {
    // A column may get an entry for each event, so these are filled without a check each time.
    const std::span part = events.first(std::min<size_t>(kLongestStretchOfZeros, events.size()));
    std::array<uint8_t, kLongestStretchOfZeros> codes;                   // NOLINT(*-member-init)
    std::array<uint8_t, kLongestStretchOfZeros * kLongestVarint> sites;  // NOLINT(*-member-init)
    std::array<uint8_t, kLongestStretchOfZeros * kLongestVarint> times;  // NOLINT(*-member-init)
    std::array<uint32_t, kLongestStretchOfZeros> new_masks;              // NOLINT(*-member-init)
    uint32_t* next_new_mask = new_masks.data();
    uint8_t* next_code = codes.data();
    uint8_t* next_site = sites.data();
    uint8_t* next_time = times.data();
    const Event* first_zero = part.data();
    const auto end_zeros = [&](const Event* at) {
      if (at != first_zero) *next_code++ = static_cast<uint8_t>(kLargestCode + (at - first_zero));
      first_zero = at + 1;
    };
    for (const Event& stored : part) {
      const Event event = stored;
      auto& likely_sites = predictor_.after(history);
      if (likely_sites[0] != event.site || event.lanes != previous.lanes) [[unlikely]] {
        unsigned code = event.lanes != previous.lanes ? recent_masks.put(event.lanes) : 0;
        if (code == kRecentMasks) {
          *next_new_mask++ = event.lanes;
          code = std::has_single_bit(event.lanes) ? kSingleLane : kLiteralMask;
        }
        if (likely_sites[0] != event.site) {
          const bool is_second = likely_sites[1] == event.site;
          if (!is_second) next_site = write_varint(next_site, event.site);
          likely_sites = {event.site, likely_sites[0]};
          code += 16 * (is_second ? 1 : kLiteralSite);
        }
        end_zeros(&stored);
        *next_code++ = static_cast<uint8_t>(code);
      }
      next_time = write_varint(next_time, (event.time_ns - previous.time_ns) >> shift);
      history = SitePredictor::history(event.site, previous.site);
      previous = event;
    }
    end_zeros(std::to_address(part.end()));
    columns_[kCodes].insert(columns_[kCodes].end(), codes.data(), next_code);
    columns_[kSites].insert(columns_[kSites].end(), sites.data(), next_site);
    columns_[kTimes].insert(columns_[kTimes].end(), times.data(), next_time);
    add_new_masks({new_masks.data(), next_new_mask}, columns_);
    events = events.subspan(part.size());
  }
}

Bytes EventEncoder::finish() {
  Bytes payload;
  append_varints(payload, {context_, buffer_, base_ns_, shift_ + kSecondLayout});
  const bool is_trial = payloads_++ % kPayloadsForATrial == kPayloadsBeforeTrials;
  for (size_t index = 0; index < kColumns; ++index) {
    Bytes& column = columns_[index];
    if (is_trial && index != kTimes) redundancies_[index] = redundancy_of(column);
    append_varint(payload, column.size());
    const Redundancy redundancy = index == kTimes ? Redundancy::kNoise : redundancies_[index];
    if (!column.empty()) append_zstd_blob(payload, column, redundancy);
    column.clear();
  }
  predictor_ = {};
  previous_key_ = 0;
  event_count_ = 0;
  first_ns_ = UINT64_MAX;
  last_ns_ = 0;
  return payload;
}

Bytes encode(const EventBlock& block) {
  EventEncoder encoder(block.context, block.buffer);
  std::span<const Event> events = block.events;
  encoder.allow_for(events);
  for (const WarpRun& run : block.runs) {
    if (run.events == 0 || run.events > events.size() ||
        !encoder.add(run, events.first(run.events)))
      fail("a block's runs do not match its events");
    events = events.subspan(run.events);
  }
  return encoder.finish();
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
  Clock clock{reader.varint(), reader.varint32()};
  const bool is_second_layout = clock.shift >= kSecondLayout;
  if (is_second_layout) clock.shift -= kSecondLayout;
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
  if (total > columns[kTimes].size()) fail("it is damaged (runs and events do not match)");
  block.events.resize(total);
  RunDecoder decoder(columns, clock, is_second_layout);
  std::span<Event> events = block.events;
  for (const WarpRun& run : block.runs) {
    decoder.decode(events.first(run.events));
    events = events.subspan(run.events);
  }
  if (!decoder.at_end()) fail("it is damaged (runs and events do not match)");
}

}  // namespace warpglass::format
