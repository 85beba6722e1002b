#include "collect/event_packer.h"

#include <algorithm>

namespace warpglass::collect {
namespace {

using instrument::kFieldMask;
using instrument::Record;

constexpr size_t kEventsInBlock = 1 << 16;

// A record has the low 40 bits of its time, which come round every 18 minutes. It may be a little
// older than the one before it, so the first sixteenth of that span is taken to lie in the past.
uint64_t whole_time(const Record& record, uint64_t latest_ns) {
  constexpr uint64_t kSpan = uint64_t{1} << 40;
  const uint64_t low_bits = uint64_t{record.key >> instrument::kLapShift} << 32 | record.time_low;
  const uint64_t earliest = latest_ns - kSpan / 16;
  return earliest + (low_bits - earliest) % kSpan;
}

}  // namespace

uint32_t EventPacker::open_run(uint32_t key) {
  const auto index = static_cast<uint32_t>(runs_.size());
  runs_.push_back({.key = key});
  open_runs_[key % open_runs_.size()] = {key, index};
  return index;
}

uint32_t EventPacker::run_of(uint32_t key) {
  const OpenRun& open = open_runs_[key % open_runs_.size()];
  return open.key == key ? open.index : open_run(key);
}

void EventPacker::add_event(uint32_t run, uint64_t time_ns, uint32_t site, uint32_t lanes) {
  events_.push_back({time_ns, site, lanes});
  run_of_event_.push_back(run);
  ++runs_[run].events;
  latest_ns_ = std::max(latest_ns_, time_ns);
}

void EventPacker::add_warp_start(const instrument::WarpStart& start) {
  const uint32_t key = start.entry.key & kFieldMask;
  const uint32_t site = start.entry.tagged & (instrument::kWarpStartFlag - 1);
  const uint32_t place = start.tagged_place & kFieldMask;
  const uint64_t time_ns = uint64_t{start.time_high} << 32 | start.entry.time_low;
  if (site != last_entry_site_) recording_.use_site(site);
  last_entry_site_ = site;

  if (start.waited_ns != 0) {
    add_event(open_run(key), time_ns - start.waited_ns, kWaitSite, start.entry.lanes);
  }
  const format::WarpIdentity identity{start.launch, start.block, place % 32, place / 32};
  const uint32_t run = open_run(key);
  runs_[run].start = identity;
  add_event(run, time_ns, site, start.entry.lanes);
  if (identity.block != 0 || identity.warp != 0) return;
  launches_.push_back(
      {context_,
       start.launch,
       site,
       start.grid_id,
       {start.grid_x, start.grid_yz & 0xffff, start.grid_yz >> 16},
       {start.block_xy & 0xffff, start.block_xy >> 16, start.tagged_block_z & kFieldMask}});
}

void EventPacker::add(std::span<const Record> records) {
  for (const Record& record : records) {
    if (partial_start_.empty() && (record.tagged & instrument::kWarpStartFlag) == 0) {
      add_event(run_of(record.key & kFieldMask), whole_time(record, latest_ns_),
                record.tagged & kFieldMask, record.lanes);
    } else {
      partial_start_.push_back(record);
      if (partial_start_.size() < instrument::kWarpStartSlots) continue;
      instrument::WarpStart start{};
      std::memcpy(&start, partial_start_.data(), sizeof start);
      partial_start_.clear();
      add_warp_start(start);
    }
    if (events_.size() >= kEventsInBlock) flush();
  }
}

void EventPacker::flush() {
  if (events_.empty()) return;
  if (!launches_.empty()) recording_.write(launches_);
  format::EventBlock block{context_, ring_, std::move(runs_)};
  std::vector<uint32_t> next_of_run;
  next_of_run.reserve(block.runs.size());
  uint32_t total = 0;
  for (const format::WarpRun& run : block.runs) {
    next_of_run.push_back(total);
    total += run.events;
  }
  block.events.resize(total);
  for (size_t i = 0; i < events_.size(); ++i) {
    block.events[next_of_run[run_of_event_[i]]++] = events_[i];
  }
  recording_.write(block);

  runs_.clear();
  events_.clear();
  run_of_event_.clear();
  launches_.clear();
  open_runs_.fill({});
}

}  // namespace warpglass::collect
