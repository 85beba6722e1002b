#include "collect/memory/reach.h"

#include <algorithm>
#include <utility>

namespace warpglass::collect {
namespace {

constexpr uint64_t kNearBytes = 64 << 10;

auto region_after(std::span<const Region> regions, uint64_t word) {
  return std::ranges::upper_bound(regions, word, {}, &Region::begin);
}

}  // namespace

std::vector<uint64_t> find_reach(std::span<const Region> regions, std::span<const uint64_t> roots,
                                 const std::function<bool(const Region&)>& may_scan,
                                 const PointerScan& scan) {
  std::vector<uint64_t> pointers(regions.size());
  std::vector<Region> unscanned;
  const auto keep = [&](size_t index, uint64_t pointer) {
    if (pointer == 0 || pointers[index] != 0) return;
    pointers[index] = pointer;
    if (may_scan(regions[index])) unscanned.push_back(regions[index]);
  };
  for (const uint64_t word : roots) {
    const size_t after = region_after(regions, word) - regions.begin();
    // A pointer to an array's end counts, unless the next region begins there.
    if (after != 0 && word <= regions[after - 1].end()) keep(after - 1, word);
  }
  while (!unscanned.empty()) {
    const std::vector<uint64_t> found = scan(std::exchange(unscanned, {}));
    for (size_t index = 0; index < found.size(); ++index) keep(index, found[index]);
  }
  return pointers;
}

void find_pointers(ByteView words, std::span<const Region> regions,
                   std::vector<uint64_t>& pointers) {
  const uint64_t lowest = regions.front().begin;
  const uint64_t span = regions.back().end() - lowest;
  for (size_t at = 0; at + sizeof(uint64_t) <= words.size(); at += sizeof(uint64_t)) {
    uint64_t word = 0;
    std::memcpy(&word, &words[at], sizeof word);
    if (word - lowest >= span) continue;
    const auto region = std::prev(region_after(regions, word));
    if (word < region->end()) pointers[region - regions.begin()] = word;
  }
}

bool is_stray_pointer(std::span<const Region> regions, uint64_t word) {
  const auto next = region_after(regions, word);
  const bool is_address = word >> 40 != 0 && word >> 48 == 0;
  return is_address && (next == regions.begin() || word > std::prev(next)->end());
}

std::vector<uint64_t> starts_after_shifted(std::span<const Region> regions,
                                           std::span<const uint64_t> words) {
  std::vector<uint64_t> starts;
  for (const uint64_t word : words) {
    const auto next = region_after(regions, word);
    if (next == regions.end() || (next != regions.begin() && word == std::prev(next)->begin))
      continue;
    // A shift is a few of the array's rows or planes.
    if (next->begin - word <= (is_stray_pointer(regions, word) ? next->size : kNearBytes))
      starts.push_back(next->begin);
  }
  return starts;
}

bool may_be_shifted_into(std::span<const Region> regions,
                         const std::function<bool(const Region&)>& matters,
                         std::span<const uint64_t> words, std::span<const uint64_t> pointers) {
  const auto is_near = [&](uint64_t word) {
    const auto next = region_after(regions, word);
    return next != regions.end() && next->begin - word <= kNearBytes && matters(*next);
  };
  const auto is_stray = [&](uint64_t word) { return is_stray_pointer(regions, word); };
  return std::ranges::any_of(words, is_near) ||
         (std::ranges::any_of(pointers, is_stray) && std::ranges::any_of(regions, matters));
}

std::vector<Region> with_arenas_cut(std::span<const Region> regions, size_t most_bytes,
                                    size_t step_bytes) {
  std::vector<Region> cut;
  for (const Region& region : regions) {
    const bool is_arena = region.kind == Region::Kind::kOwn && region.size > most_bytes;
    const size_t step = is_arena ? step_bytes : region.size;
    for (size_t offset = 0; offset < region.size; offset += step) {
      Region& part = cut.emplace_back(region);
      part.begin += offset;
      part.size = std::min(step, region.size - offset);
    }
  }
  return cut;
}

bool reach_following_mappings(std::span<const Region> regions, size_t spare_bytes,
                              std::vector<uint64_t>& pointers) {
  bool all_fit = true;
  // One mapping more for each pointer in each round, so that all get their share.
  std::vector<size_t> last;
  for (size_t index = 0; index < regions.size(); ++index) {
    if (pointers[index] != 0) last.push_back(index);
  }
  while (!last.empty()) {
    for (const size_t index : std::exchange(last, {})) {
      if (index + 1 == regions.size() || pointers[index + 1] != 0) continue;
      const Region& next = regions[index + 1];
      if (next.kind != Region::Kind::kOwn || next.reservation != regions[index].reservation ||
          next.begin != regions[index].end()) {
        continue;
      }
      if (next.size > spare_bytes) {
        all_fit = false;
        continue;
      }
      spare_bytes -= next.size;
      pointers[index + 1] = next.begin;
      last.push_back(index + 1);
    }
  }
  return all_fit;
}

}  // namespace warpglass::collect
