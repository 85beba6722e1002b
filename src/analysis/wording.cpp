#include "analysis/wording.h"

#include <fmt/compile.h>
#include <fmt/format.h>
#include <utf8.h>

#include <algorithm>

#include "base/names.h"

namespace warpglass::analysis {
namespace {

// The C0 and C1 controls, and those that turn the direction of the text after them.
bool is_control(uint32_t code) {
  return code < 0x20 || (code >= 0x7F && code < 0xA0) || (code >= 0x202A && code <= 0x202E) ||
         (code >= 0x2066 && code <= 0x2069);
}

std::u32string characters_of(std::string_view text) { return utf8::utf8to32(valid_utf8(text)); }

std::string with_unit(uint64_t amount, const std::array<const char*, 4>& units) {
  if (amount < 1000) return fmt::format("{} {}", amount, units[0]);
  auto value = static_cast<double>(amount);
  size_t unit = 0;
  for (; value >= 999.5 && unit + 1 < units.size(); ++unit) value /= 1000;
  return fmt::format("{:.{}f} {}", value, value < 9.995 ? 2 : value < 99.95 ? 1 : 0, units[unit]);
}

}  // namespace

std::string valid_utf8(std::string_view text) { return utf8::replace_invalid(text); }

std::string printable(std::string_view text) {
  std::u32string characters = characters_of(text);
  std::ranges::replace_if(characters, is_control, U'\uFFFD');
  return utf8::utf32to8(characters);
}

size_t text_width(std::string_view text) { return characters_of(text).size(); }

std::string shortened(std::string_view text, size_t width) {
  std::u32string characters = characters_of(text);
  if (characters.size() <= width) return std::string(text);
  const size_t kept = std::max<size_t>(width, 3) - 3;
  return utf8::utf32to8(characters.replace(kept / 2, characters.size() - kept, U"..."));
}

std::string capitalised(std::string text) {
  if (!text.empty()) text[0] = static_cast<char>(std::toupper(static_cast<uint8_t>(text[0])));
  return text;
}

std::string source_text(const binary::SourceLine& source) {
  if (source.line == 0) return {};
  const std::string file = printable(source.file.substr(source.file.rfind('/') + 1));
  return fmt::format("{}:{}", file, source.line);
}

std::string dimensions_text(const std::array<uint32_t, 3>& size) {
  return fmt::format(FMT_COMPILE("{}x{}x{}"), size[0], size[1], size[2]);
}

std::string launch_text(const std::array<uint32_t, 3>& grid, const std::array<uint32_t, 3>& block) {
  const auto brief = [](const std::array<uint32_t, 3>& size) {
    std::string text = dimensions_text(size);
    while (text.ends_with("x1")) text.resize(text.size() - 2);
    return text;
  };
  return fmt::format("<<<{}, {}>>>", brief(grid), brief(block));
}

std::string count_text(uint64_t count) {
  std::string digits = std::to_string(count);
  for (size_t at = digits.size(); at > 3; at -= 3) digits.insert(at - 3, ",");
  return digits;
}

std::string counted(uint64_t count, std::string_view noun) {
  const bool hisses = noun.ends_with("ch") || noun.ends_with('s');
  return fmt::format("{} {}{}", count_text(count), noun, count == 1 ? "" : hisses ? "es" : "s");
}

std::string duration_text(uint64_t ns) { return with_unit(ns, {"ns", "us", "ms", "s"}); }

std::string size_text(uint64_t bytes) { return with_unit(bytes, {"bytes", "kB", "MB", "GB"}); }

std::string percent_text(double share) { return fmt::format("{:.0f}%", 100 * share); }

}  // namespace warpglass::analysis
