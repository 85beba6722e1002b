#include "binary/lines/inlined_names.h"

#include <algorithm>
#include <ranges>
#include <set>

namespace warpglass::binary {
namespace {

struct NamedUnit {
  size_t index;
  std::set<uint64_t> offsets{0};

  [[nodiscard]] bool fits_at(ByteView names, uint64_t base) const {
    return std::ranges::all_of(offsets, [&](uint64_t offset) {
      if (base >= names.size() || offset >= names.size() - base) return false;
      return names[base + offset] != 0 && (base + offset == 0 || names[base + offset - 1] == 0);
    });
  }
};

}  // namespace

std::string_view text_at(ByteView table, uint64_t offset) {
  if (offset >= table.size()) return {};
  const auto* const start = reinterpret_cast<const char*>(&table[offset]);
  return {start, strnlen(start, table.size() - offset)};
}

InlinedNames::InlinedNames(ByteView section, const std::vector<LineProgram>& units)
    : section_(section) {
  std::vector<NamedUnit> named;
  for (const LineProgram& unit : units) {
    earliest_.push_back(unit.first_name.value_or(0));
    if (!unit.first_name) continue;
    named.push_back({earliest_.size() - 1});
    for (const LineProgram::Row& row : unit.rows) {
      if (row.call_row != 0) named.back().offsets.insert(row.name_offset);
    }
  }
  latest_ = earliest_;
  const bool are_noted = std::ranges::any_of(earliest_, [](uint64_t base) { return base != 0; });
  if (are_noted || named.size() < 2) return;

  uint64_t base = 0;
  for (const NamedUnit& unit : named) {
    while (base < section.size() && !unit.fits_at(section, base)) ++base;
    earliest_[unit.index] = base;
    if (base < section.size()) base += *unit.offsets.rbegin() + 1;
  }
  uint64_t end = section.size();
  for (const auto& unit : std::views::reverse(named)) {
    base = end - std::min(end, *unit.offsets.rbegin() + 1);
    while (base > 0 && !unit.fits_at(section, base)) --base;
    end = latest_[unit.index] = base;
  }
  latest_[named[0].index] = 0;
}

std::string_view InlinedNames::name(size_t unit, uint64_t offset) const {
  const std::string_view first = text_at(section_, earliest_[unit] + offset);
  return first == text_at(section_, latest_[unit] + offset) ? first : std::string_view();
}

}  // namespace warpglass::binary
