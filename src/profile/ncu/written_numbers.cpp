#include "profile/ncu/written_numbers.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <string>

#include "profile/ncu/csv_records.h"

namespace warpglass::profile {
namespace {

size_t leading_digits(std::string_view text) {
  return std::find_if(text.begin(), text.end(), [](char c) { return c < '0' || c > '9'; }) -
         text.begin();
}

size_t group_mark_length(std::string_view text, char own_mark) {
  if (text.starts_with(own_mark)) return 1;
  // The last three are no-break spaces and the typographer's apostrophe.
  for (const std::string_view mark : {" ", "'", "\u00A0", "\u202F", "\u2019"}) {
    if (text.starts_with(mark)) return mark.size();
  }
  return 0;
}

std::optional<double> read_with_marks(std::string_view text, char decimal_mark, char group_mark) {
  std::string plain;
  const auto take = [&](size_t count) {
    plain += text.substr(0, count);
    text.remove_prefix(count);
  };
  if (text.starts_with('+')) text.remove_prefix(1);
  if (text.starts_with('-')) take(1);
  const size_t first_group = leading_digits(text);
  const bool may_group = first_group >= 1 && first_group <= 3 && text[0] != '0';
  take(first_group);
  bool grouped = false;
  while (const size_t mark = may_group ? group_mark_length(text, group_mark) : 0) {
    text.remove_prefix(mark);
    if (leading_digits(text) != 3) return std::nullopt;
    take(3);
    grouped = true;
  }
  if (text.starts_with(decimal_mark)) {
    text.remove_prefix(1);
    plain += '.';
    take(leading_digits(text));
  }
  if (!grouped && (text.starts_with('e') || text.starts_with('E'))) take(text.size());
  double value = 0;
  const auto [end, error] = std::from_chars(plain.data(), plain.data() + plain.size(), value);
  if (!text.empty() || error != std::errc() || end != plain.data() + plain.size()) {
    return std::nullopt;
  }
  return value;
}

std::optional<double> nanoseconds_in(std::string_view unit) {
  using Known = std::pair<std::string_view, double>;
  constexpr std::array<Known, 10> kTimes{{{"ns", 1},
                                          {"nsecond", 1},
                                          {"us", 1e3},
                                          {"\u00B5s", 1e3},
                                          {"\u03BCs", 1e3},
                                          {"usecond", 1e3},
                                          {"ms", 1e6},
                                          {"msecond", 1e6},
                                          {"s", 1e9},
                                          {"second", 1e9}}};
  for (const auto& [name, nanoseconds] : kTimes) {
    if (unit == name) return nanoseconds;
  }
  return std::nullopt;
}

double prefix_scale(std::string_view unit) {
  const size_t power = unit.empty() ? unit.npos : std::string_view("kmgtp").find(unit[0]);
  if (power == unit.npos) return 1;
  const std::string_view base = unit.substr(1);
  if (base == "ib" || base == "ibyte") return std::pow(1024.0, power + 1);
  for (const char* known : {"b", "byte", "bytes", "hz", "cycle", "inst", "sector", "request"}) {
    if (base == known) return std::pow(1000.0, power + 1);
  }
  return 1;
}

}  // namespace

WrittenNumber read_number(std::string_view text) {
  if (text.ends_with(')')) text = text.substr(0, text.find(" ("));
  if (text.ends_with('}')) text = text.substr(0, text.find(" {"));
  if (text.ends_with('%')) text = without_blanks(text.substr(0, text.size() - 1));
  return {read_with_marks(text, '.', ','), read_with_marks(text, ',', '.')};
}

std::optional<uint32_t> read_whole_number(std::string_view text) {
  const auto [with_point, with_comma] = read_number(text);
  const double value = std::max(with_point.value_or(-1), with_comma.value_or(-1));
  if (value < 0 || value >= UINT32_MAX || value != std::floor(value)) return std::nullopt;
  return static_cast<uint32_t>(value);
}

double unit_scale(std::string_view unit) {
  const std::string lower = lower_case(unit);
  const size_t slash = lower.find('/');
  const std::string_view above = without_blanks(std::string_view(lower).substr(0, slash));
  const double scale = nanoseconds_in(above).value_or(prefix_scale(above));
  if (slash == lower.npos) return scale;
  const std::string_view below = without_blanks(std::string_view(lower).substr(slash + 1));
  const std::optional<double> per = nanoseconds_in(below);
  return per ? scale * 1e9 / *per : scale / prefix_scale(below);
}

}  // namespace warpglass::profile
