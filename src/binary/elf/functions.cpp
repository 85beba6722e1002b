#include "binary/elf/functions.h"

#include <algorithm>

#include "binary/sass/instruction.h"

namespace warpglass::binary {
namespace {

std::pair<uint32_t, uint64_t> start_of(const FunctionRange& range) {
  return {range.section, range.begin};
}

}  // namespace

FunctionIndex::FunctionIndex(const Cubin& cubin) {
  for (uint32_t number = 0; number < cubin.symbols().size(); ++number) {
    const Symbol& symbol = cubin.symbols()[number];
    const Elf64_Sym& entry = symbol.entry;
    if (!symbol.is_function() || entry.st_shndx >= cubin.elf().section_count()) continue;
    const size_t size = cubin.elf().section(entry.st_shndx).data.size();
    const auto end = static_cast<uint32_t>(size - size % kInstructionBytes);
    if (entry.st_value >= end || entry.st_value % kInstructionBytes != 0) continue;
    ranges_.push_back({number, entry.st_shndx, static_cast<uint32_t>(entry.st_value), end});
  }
  std::ranges::stable_sort(ranges_, {}, start_of);
  for (size_t i = 0; i < ranges_.size(); ++i) {
    if (i > 0 && ranges_[i - 1].section == ranges_[i].section)
      ranges_[i - 1].end = ranges_[i].begin;
    by_name_.emplace(cubin.symbols()[ranges_[i].symbol].name, i);
  }
}

const FunctionRange* FunctionIndex::named(std::string_view symbol) const {
  const auto found = by_name_.find(symbol);
  return found == by_name_.end() ? nullptr : &ranges_[found->second];
}

const FunctionRange* FunctionIndex::holding(uint32_t section, uint64_t offset) const {
  const auto after = std::ranges::upper_bound(ranges_, std::pair(section, offset), {}, start_of);
  if (after == ranges_.begin()) return nullptr;
  const FunctionRange& range = *std::prev(after);
  return range.section == section && offset < range.end ? &range : nullptr;
}

}  // namespace warpglass::binary
