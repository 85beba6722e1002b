#include "replay/moved_addresses.h"

namespace warpglass::replay {

void MovedAddresses::add(uint64_t old_address, uint64_t size, uint64_t new_address) {
  moves_.try_emplace(old_address, size, new_address);
}

template <typename Visit>
void MovedAddresses::visit_pointers(ByteView bytes, uint64_t address, Visit visit) const {
  if (moves_.empty()) return;
  const uint64_t lowest = moves_.begin()->first;
  const uint64_t span = moves_.rbegin()->first + moves_.rbegin()->second.size - lowest;
  for (size_t at = -address % sizeof(uint64_t); at + sizeof(uint64_t) <= bytes.size();
       at += sizeof(uint64_t)) {
    uint64_t word = 0;
    std::memcpy(&word, &bytes[at], sizeof word);
    if (word - lowest > span) continue;
    const auto& [old_address, move] = *std::prev(moves_.upper_bound(word));
    if (word - old_address <= move.size) visit(at, word - old_address + move.new_address);
  }
}

bool MovedAddresses::has_pointers(ByteView bytes, uint64_t address) const {
  bool found = false;
  visit_pointers(bytes, address, [&](size_t, uint64_t) { found = true; });
  return found;
}

Bytes MovedAddresses::applied_to(ByteView bytes, uint64_t address) const {
  Bytes moved(bytes.begin(), bytes.end());
  visit_pointers(bytes, address, [&](size_t at, uint64_t pointer) { store(moved, at, pointer); });
  return moved;
}

}  // namespace warpglass::replay
