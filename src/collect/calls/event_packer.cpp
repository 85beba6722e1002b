#include "collect/calls/event_packer.h"

#include <algorithm>
#include <array>
#include <utility>

namespace warpglass::collect {
namespace {

using instrument::kFieldMask;
using instrument::kWarpStartFlag;
using instrument::kWarpStartSlots;
using instrument::Record;
using instrument::WarpStart;

constexpr size_t kFewestRecords = 1 << 13;
constexpr size_t kMostRecords = 1 << 15;

// A record has the low 40 bits of its time, which come round every 18 minutes. Its warp may have
// held it for long, so half of that span is taken to lie in the past.
uint64_t whole_time(const Record& record, uint64_t latest_ns) {
  constexpr uint64_t kSpan = uint64_t{1} << 40;
  const uint64_t low_bits = uint64_t{record.key >> instrument::kLapShift} << 32 | record.time_low;
  const uint64_t earliest = latest_ns - kSpan / 2;
  return earliest + (low_bits - earliest) % kSpan;
}

bool starts_warp(const Record& record) { return (record.tagged & kWarpStartFlag) != 0; }

WarpStart start_at(const Record* first) {
  WarpStart start{};
  std::memcpy(&start, first, sizeof start);
  return start;
}

uint32_t entry_site(const WarpStart& start) { return start.entry.tagged & (kWarpStartFlag - 1); }

format::Launch launch_of(const WarpStart& start, uint32_t context) {
  return {context,
          start.launch,
          entry_site(start),
          start.grid_id,
          {start.grid_x, start.grid_yz & 0xffff, start.grid_yz >> 16},
          {start.block_xy & 0xffff, start.block_xy >> 16, start.tagged_block_z & kFieldMask}};
}

// Counts each run's events, and notes the run of each record. Returns how many records it used.
size_t find_runs(std::span<const Record> records, std::vector<format::WarpRun>& runs,
                 std::vector<uint16_t>& run_of_record) {
  // A warp that is pushed out by another with a like key just begins a further run.
  std::array<uint16_t, 1024> open_runs{};
  size_t at = 0;
  while (at < records.size()) {
    const uint32_t key = records[at].key & kFieldMask;
    uint16_t& run = open_runs[key % open_runs.size()];
    if (!starts_warp(records[at])) {
      if (runs.empty() || runs[run].key != key) {
        run = static_cast<uint16_t>(runs.size());
        runs.push_back({.key = key});
      }
      ++runs[run].events;
      run_of_record[at++] = run;
      continue;
    }
    if (records.size() - at < kWarpStartSlots) break;
    const WarpStart start = start_at(&records[at]);
    const uint32_t place = start.tagged_place & kFieldMask;
    if (start.waited_ns != 0) runs.push_back({key, 1});
    run_of_record[at] = run = static_cast<uint16_t>(runs.size());
    runs.push_back(
        {key, 1, format::WarpIdentity{start.launch, start.block, place % 32, place / 32}});
    at += kWarpStartSlots;
  }
  return at;
}

}  // namespace

size_t EventPacker::write_block(std::span<const Record> records) {
  format::EventBlock block{context_, ring_};
  std::vector<uint16_t> run_of_record(records.size());
  const size_t used = find_runs(records, block.runs, run_of_record);
  if (used == 0) return 0;

  std::vector<uint32_t> next_of_run;
  next_of_run.reserve(block.runs.size());
  uint32_t total = 0;
  for (const format::WarpRun& run : block.runs) {
    next_of_run.push_back(total);
    total += run.events;
  }
  block.events.resize(total);

  std::vector<format::Launch> launches;
  uint64_t latest_ns = latest_ns_;
  uint32_t known_site = kWaitSite;
  for (size_t at = 0; at < used; ++at) {
    const Record& record = records[at];
    const uint16_t run = run_of_record[at];
    format::Event& event = block.events[next_of_run[run]++];
    if (!starts_warp(record)) {
      event = {whole_time(record, latest_ns), record.tagged & kFieldMask, record.lanes};
      latest_ns = std::max(latest_ns, event.time_ns);
      continue;
    }
    const WarpStart start = start_at(&record);
    at += kWarpStartSlots - 1;
    latest_ns = uint64_t{start.time_high} << 32 | record.time_low;
    event = {latest_ns, entry_site(start), record.lanes};
    if (start.waited_ns != 0) {
      block.events[next_of_run[run - 1]] = {latest_ns - start.waited_ns, kWaitSite, record.lanes};
    }
    if (std::exchange(known_site, event.site) != event.site) recording_.use_site(event.site);
    if (start.block == 0 && block.runs[run].start->warp == 0) {
      launches.push_back(launch_of(start, context_));
    }
  }
  latest_ns_ = latest_ns;
  if (!launches.empty()) recording_.write(launches);
  recording_.write(block);
  return used;
}

void EventPacker::add(std::span<const Record> records) {
  while (!records.empty()) {
    const auto part = records.first(std::min(records.size(), kMostRecords - held_.size()));
    if (held_.empty() && part.size() >= kFewestRecords) {
      records = records.subspan(write_block(part));
      continue;
    }
    held_.insert(held_.end(), part.begin(), part.end());
    records = records.subspan(part.size());
    if (held_.size() >= kFewestRecords) flush();
  }
}

void EventPacker::flush() {
  held_.erase(held_.begin(), held_.begin() + static_cast<ptrdiff_t>(write_block(held_)));
}

}  // namespace warpglass::collect
