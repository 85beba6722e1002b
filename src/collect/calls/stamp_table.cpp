#include "collect/calls/stamp_table.h"

#include <algorithm>
#include <mutex>

#include "base/site_table.h"

namespace warpglass::collect {
namespace {

using instrument::Record;

// A stamp has only the low word. Even if the warp was held up for seconds, it is near one end.
uint64_t time_between(uint64_t first_ns, uint64_t last_ns, uint32_t stamp) {
  const uint32_t after_first = stamp - static_cast<uint32_t>(first_ns);
  const uint32_t before_last = static_cast<uint32_t>(last_ns) - stamp;
  return std::clamp(after_first < before_last ? first_ns + after_first : last_ns - before_last,
                    first_ns, last_ns);
}

void add_stamps(std::span<const uint32_t> sites, const Record* record, uint64_t since_ns,
                std::vector<Record>& records) {
  const auto first = std::ssize(records);
  for (size_t i = 0; i < sites.size(); ++i) {
    const Record& slot = record[1 + i / instrument::kStampsInSlot];
    const uint32_t stamp = i % instrument::kStampsInSlot == 0 ? slot.site : slot.lanes;
    if (stamp == instrument::kNoStamp) continue;
    const uint64_t time_ns = time_between(std::min(since_ns, slot.time_ns), slot.time_ns, stamp);
    // Lanes that part for a moment may pass stamps out of order.
    const auto place = std::ranges::upper_bound(records.begin() + first, records.end(), time_ns, {},
                                                &Record::time_ns);
    records.insert(place, {time_ns, sites[i], record->lanes});
  }
}

}  // namespace

void StampTable::add(uint32_t site, std::vector<uint32_t> stamped) {
  const std::lock_guard lock(mutex_);
  stamped_[site] = std::move(stamped);
}

bool StampTable::is_empty() const {
  const std::shared_lock lock(mutex_);
  return stamped_.empty();
}

size_t StampTable::expand(std::span<const Record> slots, uint64_t& last_ns,
                          std::vector<Record>& records) const {
  const std::shared_lock lock(mutex_);
  size_t used = 0;
  while (true) {
    // The page's turn comes after the stamps that stand behind it.
    const size_t own = used + (used < slots.size() && slots[used].site == kWaitSite ? 1 : 0);
    if (own >= slots.size()) return used;
    const auto found = stamped_.find(slots[own].site);
    const auto sites = found != stamped_.end() ? found->second : std::span<const uint32_t>();
    const size_t stamps_at =
        own + (instrument::starts_warp(slots[own]) ? instrument::kWarpStartSlots : 1);
    const size_t end = stamps_at + instrument::slots_of_stamps(sites.size());
    if (end > slots.size()) return used;
    add_stamps(sites, &slots[own], last_ns, records);
    records.insert(records.end(), &slots[used], slots.data() + stamps_at);
    last_ns = records.back().time_ns;
    used = end;
  }
}

}  // namespace warpglass::collect
