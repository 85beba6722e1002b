#include "collect/calls/fold_chooser.h"

#include <bit>
#include <utility>

namespace warpglass::collect {
namespace {

// A function is folded if it is entered at least so often in a warp's time, and is left so soon.
struct Rule {
  uint64_t from_records;
  uint64_t between_entries_ns;
  uint64_t stay_ns;
};
constexpr Rule kLightRule{4'000'000, 32'000, 4'000};
// Without --calls=light, only inlined functions can be folded. Their probes then take 5% of the
// time.
constexpr Rule kFullRule{16'000'000, 2'000, 1'000};

constexpr uint64_t kRecordsForAChoice = 1 << 16;  // in the sample

template <typename Visit>
void for_each_bit(uint64_t mask, Visit visit) {
  for (; mask != 0; mask &= mask - 1) visit(static_cast<size_t>(std::countr_zero(mask)));
}

}  // namespace

void FoldChooser::add(instrument::FoldGroup group, uint64_t wished) {
  const std::lock_guard lock(mutex_);
  Watched& watched = groups_[group.first_site + static_cast<uint32_t>(group.effects.size())];
  watched.uses.resize(group.members.size());
  watched.group = std::move(group);
  for_each_bit(wished, [&](size_t member) { fold(watched, member); });
}

void FoldChooser::note_folded(const instrument::FoldGroup::Member& function) {
  const std::lock_guard lock(mutex_);
  if (!noted_.emplace(function.symbol, function.is_inlined).second) return;
  recording_.write_chunk(format::ChunkType::kFolded,
                         encode(format::Folded{function.symbol, function.is_inlined}));
}

// The profile must know before any probe does.
void FoldChooser::fold(Watched& watched, size_t member) {
  note_folded(watched.group.members[member]);
  watched.folded |= uint64_t{1} << member;
  ++version_;
}

// This ignores the lanes, and what the warp was in before the first record. That is good enough for
// functions that are entered many times in one run.
void FoldChooser::observe(std::span<const format::Event> events) {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock) return;  // a smaller sample is better than a thread that waits
  const auto found = groups_.upper_bound(events.back().site & kSiteMask);
  if (found == groups_.end()) return;
  Watched& watched = found->second;
  uint64_t inside = 0;
  const format::Event* previous = nullptr;
  for (const format::Event& event : events) {
    const uint32_t site = (event.site & kSiteMask) - watched.group.first_site;
    if (site >= watched.group.effects.size()) {
      previous = nullptr;
      continue;
    }
    const uint64_t elapsed_ns =
        previous != nullptr ? event.time_ns - std::min(event.time_ns, previous->time_ns) : 0;
    watched.warp_ns += elapsed_ns;
    for_each_bit(inside, [&](size_t member) { watched.uses[member].inside_ns += elapsed_ns; });
    const auto [scope, now_inside] = watched.group.effects[site];
    for_each_bit(now_inside & ~inside & ~watched.folded,
                 [&](size_t member) { ++watched.uses[member].entries; });
    inside = ((inside & ~scope) | now_inside) & ~watched.folded;
    previous = &event;
    ++watched.records;
  }
  if (watched.records >= kRecordsForAChoice) choose(watched);
}

void FoldChooser::choose(Watched& watched) {
  const Rule& rule = is_light_ ? kLightRule : kFullRule;
  watched.all_records += watched.records * kSampleOneIn;
  for (size_t member = 0; member < watched.uses.size(); ++member) {
    const auto [entries, inside_ns] = std::exchange(watched.uses[member], {});
    if (watched.all_records + backlog_ >= rule.from_records &&
        entries * rule.between_entries_ns > watched.warp_ns && inside_ns < entries * rule.stay_ns) {
      fold(watched, member);
    }
  }
  watched.records = 0;
  watched.warp_ns = 0;
}

std::map<uint32_t, uint64_t> FoldChooser::masks() {
  const std::lock_guard lock(mutex_);
  std::map<uint32_t, uint64_t> masks;
  for (const auto& [end, watched] : groups_) {
    if (watched.folded != 0) masks[watched.group.number] = watched.folded;
  }
  return masks;
}

}  // namespace warpglass::collect
