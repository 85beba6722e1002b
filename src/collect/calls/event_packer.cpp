#include "collect/calls/event_packer.h"

#include <algorithm>
#include <utility>

#include "base/error.h"

namespace warpglass::collect {
namespace {

using instrument::kWarpStartFlag;
using instrument::kWarpStartSlots;
using instrument::PageWord;
using instrument::Record;
using instrument::WarpStart;

constexpr size_t kEventsInChunk = 1 << 16;
constexpr size_t kWordsAhead = 1024;

// `slots` has room for one from each word. Gives the part that it has filled.
std::span<const Record> make_records_whole(std::span<const PageWord> words, Record& last_slot,
                                           std::span<Record> slots) {
  Record last = last_slot;
  Record* next = slots.data();
  for (size_t at = 0; at < words.size(); ++at) {
    // The next page mostly follows in memory, and comes straight from the GPU.
    __builtin_prefetch(&words[at] + kWordsAhead);
    const PageWord word = words[at];
    if (instrument::is_brief(word)) [[likely]] {
      last.site = static_cast<uint32_t>(word >> 32) - instrument::kBriefFlag;
      if (last.site == kWaitSite) continue;
      last.time_ns = last.time_ns >> 32 << 32 | static_cast<uint32_t>(word);
    } else {
      if (++at == words.size()) fail("a trace buffer was overwritten");
      last = {word, static_cast<uint32_t>(words[at]), static_cast<uint32_t>(words[at] >> 32)};
    }
    *next++ = last;
  }
  last_slot = last;
  return {slots.data(), next};
}

size_t count_before_start(std::span<const Record> records) {
  // Most pages have no start, which is quicker to tell without a branch for each record.
  constexpr size_t kAtOnce = 16;
  size_t count = 0;
  for (; records.size() - count >= kAtOnce; count += kAtOnce) {
    uint32_t sites = 0;
#pragma GCC unroll 16
    for (size_t i = 0; i < kAtOnce; ++i) sites |= records[count + i].site;
    if ((sites & kWarpStartFlag) != 0) break;
  }
  while (count < records.size() && !starts_warp(records[count])) ++count;
  return count;
}

format::Launch launch_of(const WarpStart& start, uint32_t context) {
  const auto [ignored, grid_x, grid_yz] = start.grid_size;
  const uint32_t block_xy = start.place_and_size.second;
  return {context,
          start.launch_and_block.first,
          start.entry.site,
          uint64_t{start.grid_id.second} << 32 | start.grid_id.first,
          {grid_x, grid_yz & 0xffff, grid_yz >> 16},
          {block_xy & 0xffff, block_xy >> 16, (start.place_and_size.first - kWarpStartFlag) >> 16}};
}

}  // namespace

size_t EventPacker::add(uint32_t stream, std::span<const PageWord> words) {
  if (room_.size() < words.size()) room_.resize(words.size());
  const std::span slots = make_records_whole(words, last_slots_.at(stream), room_);
  const size_t used = stamps_.is_empty() ? add_records(stream, slots) : add_stamped(stream, slots);
  return words.size() - (slots.size() - used) * instrument::kWordsInRecord;
}

size_t EventPacker::add_stamped(uint32_t stream, std::span<const Record> slots) {
  std::vector<Record> records;
  records.reserve(instrument::kStampsInSlot * slots.size());
  const size_t used = stamps_.expand(slots, last_ns_.at(stream), records);
  add_records(stream, records);
  return used;
}

size_t EventPacker::add_records(uint32_t stream, std::span<const Record> records) {
  size_t at = 0;
  while (at < records.size()) {
    format::WarpRun run{stream};
    if (starts_warp(records[at])) {
      if (records.size() - at < kWarpStartSlots) break;
      run.start = note_start(&records[at]);
      at += kWarpStartSlots - 1;
    }
    run.events = 1 + static_cast<uint32_t>(count_before_start(records.subspan(at + 1)));
    add_run(run, &records[at]);
    at += run.events;
  }
  if (encoder_.event_count() >= kEventsInChunk) flush();
  return at;
}

format::WarpIdentity EventPacker::note_start(const Record* first_slot) {
  WarpStart start{};
  std::memcpy(&start, first_slot, sizeof start);
  const uint32_t place = start.place_and_size.first & 0xffff;
  const format::WarpIdentity warp{start.launch_and_block.first, start.launch_and_block.second,
                                  place % 32, place / 32};
  if (std::exchange(known_site_, start.entry.site) != start.entry.site)
    recording_.use_site(known_site_);
  if (warp.block == 0 && warp.warp == 0) launches_.push_back(launch_of(start, context_));
  return warp;
}

void EventPacker::add_run(const format::WarpRun& run, const Record* first) {
  static_assert(sizeof(Record) == sizeof(format::Event) &&
                offsetof(Record, site) == offsetof(format::Event, site) &&
                offsetof(Record, lanes) == offsetof(format::Event, lanes));
  const std::span events(reinterpret_cast<const format::Event*>(first), run.events);
  while (!encoder_.add(run, events)) flush();
  if (++runs_ % FoldChooser::kSampleOneIn == 0) folding_.observe(events);
}

void EventPacker::flush() {
  if (encoder_.event_count() == 0) return;
  if (!launches_.empty()) recording_.write(std::exchange(launches_, {}));
  const format::TimeBounds times{encoder_.first_ns(), encoder_.last_ns()};
  recording_.write_chunk(format::ChunkType::kEvents, encoder_.finish(), times);
}

}  // namespace warpglass::collect
