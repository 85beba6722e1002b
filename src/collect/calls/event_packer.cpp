#include "collect/calls/event_packer.h"

#include <algorithm>
#include <utility>

namespace warpglass::collect {
namespace {

using instrument::kWarpStartFlag;
using instrument::kWarpStartSlots;
using instrument::Record;
using instrument::WarpStart;

constexpr size_t kEventsInBlock = 1 << 14;

bool starts_warp(const Record& record) { return (record.site & kWarpStartFlag) != 0; }

format::Launch launch_of(const WarpStart& start, uint32_t context, uint32_t entry_site) {
  const auto [ignored, grid_x, grid_yz] = start.grid_size;
  const uint32_t block_xy = start.place_and_size.second;
  return {context,
          start.launch_and_block.first,
          entry_site,
          uint64_t{start.grid_id.second} << 32 | start.grid_id.first,
          {grid_x, grid_yz & 0xffff, grid_yz >> 16},
          {block_xy & 0xffff, block_xy >> 16, start.place_and_size.first >> 16}};
}

}  // namespace

size_t EventPacker::add(uint32_t stream, std::span<const Record> records) {
  std::span<const Record> rest = records;
  while (true) {
    const auto plain = static_cast<size_t>(std::ranges::find_if(rest, starts_warp) - rest.begin());
    add_events(stream, rest.first(plain));
    rest = rest.subspan(plain);
    if (rest.size() < kWarpStartSlots) break;
    WarpStart start{};
    std::memcpy(&start, rest.data(), sizeof start);
    add_start(stream, start);
    rest = rest.subspan(kWarpStartSlots);
  }
  if (block_.events.size() >= kEventsInBlock) flush();
  return records.size() - rest.size();
}

void EventPacker::add_start(uint32_t stream, const WarpStart& start) {
  const uint32_t site = start.entry.site & ~kWarpStartFlag;
  const uint32_t place = start.place_and_size.first & 0xffff;
  const format::WarpIdentity warp{start.launch_and_block.first, start.launch_and_block.second,
                                  place % 32, place / 32};
  block_.runs.push_back({stream, 1, warp});
  block_.events.push_back({start.entry.time_ns, site, start.entry.lanes});
  if (std::exchange(known_site_, site) != site) recording_.use_site(site);
  if (warp.block == 0 && warp.warp == 0)
    launches_.push_back(launch_of(start, block_.context, site));
}

void EventPacker::add_events(uint32_t stream, std::span<const Record> records) {
  static_assert(sizeof(Record) == sizeof(format::Event) &&
                offsetof(Record, site) == offsetof(format::Event, site) &&
                offsetof(Record, lanes) == offsetof(format::Event, lanes));
  if (records.empty()) return;
  if (block_.runs.empty() || block_.runs.back().key != stream) block_.runs.push_back({stream});
  block_.runs.back().events += static_cast<uint32_t>(records.size());
  const auto* const events = reinterpret_cast<const format::Event*>(records.data());
  block_.events.insert(block_.events.end(), events, events + records.size());
}

void EventPacker::flush() {
  if (block_.runs.empty()) return;
  if (!launches_.empty()) recording_.write(std::exchange(launches_, {}));
  recording_.write(block_);
  block_.runs.clear();
  block_.events.clear();
}

}  // namespace warpglass::collect
