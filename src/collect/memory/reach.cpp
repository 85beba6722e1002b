#include "collect/memory/reach.h"

#include <algorithm>
#include <utility>

namespace warpglass::collect {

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
    const size_t after =
        std::ranges::upper_bound(regions, word, {}, &Region::begin) - regions.begin();
    // A pointer to an array's end counts, unless the next region begins there.
    if (after != 0 && word <= regions[after - 1].end()) keep(after - 1, word);
  }
  while (!unscanned.empty()) {
    const std::vector<uint64_t> found = scan(std::exchange(unscanned, {}));
    for (size_t index = 0; index < found.size(); ++index) keep(index, found[index]);
  }
  return pointers;
}

bool may_be_shifted_into(std::span<const Region> regions,
                         const std::function<bool(const Region&)>& matters,
                         std::span<const uint64_t> words, std::span<const uint64_t> pointers) {
  constexpr uint64_t kNearBytes = 64 << 10;
  const auto next_after = [&](uint64_t word) {
    return std::ranges::upper_bound(regions, word, {}, &Region::begin);
  };
  const auto is_near = [&](uint64_t word) {
    const auto next = next_after(word);
    return next != regions.end() && next->begin - word <= kNearBytes && matters(*next);
  };
  const auto is_stray = [&](uint64_t word) {
    const auto next = next_after(word);
    const bool is_address = word >> 40 != 0 && word >> 48 == 0;
    return is_address && (next == regions.begin() || word > std::prev(next)->end());
  };
  return std::ranges::any_of(words, is_near) ||
         (std::ranges::any_of(pointers, is_stray) && std::ranges::any_of(regions, matters));
}

void reach_following_mappings(std::span<const Region> regions, size_t spare_bytes,
                              std::vector<uint64_t>& pointers) {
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
          next.begin != regions[index].end() || next.size > spare_bytes) {
        continue;
      }
      spare_bytes -= next.size;
      pointers[index + 1] = next.begin;
      last.push_back(index + 1);
    }
  }
}

}  // namespace warpglass::collect
