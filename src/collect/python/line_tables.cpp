#include "collect/python/line_tables.h"

#include <algorithm>

namespace warpglass::collect::python {
namespace {

uint32_t as_line(int64_t line) { return std::clamp<int64_t>(line, 0, INT32_MAX); }

// Six bits in each byte, the lowest first, and the sign in the lowest bit of all.
int64_t signed_number_at(ByteView table, size_t at) {
  int64_t number = 0;
  for (int shift = 0; at < table.size() && shift < 36; shift += 6, ++at) {
    number |= int64_t{table[at] & 63} << shift;
    if ((table[at] & 64) == 0) break;
  }
  return (number & 1) != 0 ? -(number >> 1) : number >> 1;
}

}  // namespace

uint32_t line_in_pairs(ByteView table, int64_t first_line, int64_t offset) {
  constexpr int8_t kNoLine = -128;
  int64_t line = first_line;
  for (size_t at = 0; at + 1 < table.size(); at += 2) {
    const auto step = static_cast<int8_t>(table[at + 1]);
    if (step != kNoLine) line += step;
    if (table[at] != 0 && (offset -= table[at]) < 0) return step == kNoLine ? 0 : as_line(line);
  }
  return 0;
}

// Only the first byte of an entry has its top bit set. It holds the entry's form and the number of
// its instructions.
uint32_t line_in_locations(ByteView table, int64_t first_line, int64_t offset) {
  constexpr int kSameLine = 10;
  constexpr int kAnyLine = 13;
  constexpr int kNoLine = 15;
  int64_t line = first_line;
  for (size_t at = 0; at < table.size(); ++at) {
    if ((table[at] & 0x80) == 0) continue;
    const int form = table[at] >> 3 & 15;
    if (form >= kSameLine && form < kAnyLine) line += form - kSameLine;
    if (form >= kAnyLine && form < kNoLine) line += signed_number_at(table, at + 1);
    offset -= int64_t{2} * ((table[at] & 7) + 1);
    if (offset < 0) return form == kNoLine ? 0 : as_line(line);
  }
  return 0;
}

}  // namespace warpglass::collect::python
