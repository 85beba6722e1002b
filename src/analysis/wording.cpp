#include "analysis/wording.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "base/names.h"

namespace warpglass::analysis {
namespace {

bool continues_character(char byte) { return (static_cast<uint8_t>(byte) & 0xC0) == 0x80; }

struct Character {
  uint32_t code = 0;
  size_t bytes = 0;  // 0 if the text does not start with a valid one
};

Character first_character(std::string_view text) {
  const auto lead = static_cast<uint8_t>(text[0]);
  if (lead < 0x80) return {lead, 1};
  const auto bytes = static_cast<size_t>(std::countl_one(lead));
  if (bytes < 2 || bytes > 4 || bytes > text.size()) return {};
  uint32_t code = lead & (0x7FU >> bytes);
  for (const char byte : text.substr(1, bytes - 1)) {
    if (!continues_character(byte)) return {};
    code = code << 6 | (static_cast<uint8_t>(byte) & 0x3FU);
  }
  constexpr std::array<uint32_t, 5> kLeastCode{0, 0, 0x80, 0x800, 0x10000};
  const bool surrogate = code >= 0xD800 && code <= 0xDFFF;
  if (code < kLeastCode[bytes] || code > 0x10FFFF || surrogate) return {};
  return {code, bytes};
}

// The C0 and C1 controls, and those that turn the direction of the text after them.
bool is_control(uint32_t code) {
  return code < 0x20 || (code >= 0x7F && code < 0xA0) || (code >= 0x202A && code <= 0x202E) ||
         (code >= 0x2066 && code <= 0x2069);
}

std::string cleaned(std::string_view text, bool keep_controls) {
  const auto is_plain = [](char byte) { return byte >= ' ' && byte <= '~'; };
  if (std::ranges::all_of(text, is_plain)) return std::string(text);
  std::string result;
  result.reserve(text.size());
  while (!text.empty()) {
    const Character next = first_character(text);
    const bool keep = next.bytes != 0 && (keep_controls || !is_control(next.code));
    result += keep ? text.substr(0, next.bytes) : "\uFFFD";
    text.remove_prefix(std::max<size_t>(next.bytes, 1));
  }
  return result;
}

size_t offset_of_character(std::string_view text, size_t index) {
  size_t offset = 0;
  for (; offset < text.size(); ++offset) {
    if (!continues_character(text[offset]) && index-- == 0) break;
  }
  return offset;
}

std::string with_unit(uint64_t amount, const std::array<const char*, 4>& units) {
  if (amount < 1000) return fmt::format("{} {}", amount, units[0]);
  auto value = static_cast<double>(amount);
  size_t unit = 0;
  for (; value >= 999.5 && unit + 1 < units.size(); ++unit) value /= 1000;
  return fmt::format("{:.{}f} {}", value, value < 9.995 ? 2 : value < 99.95 ? 1 : 0, units[unit]);
}

}  // namespace

std::string valid_utf8(std::string_view text) { return cleaned(text, true); }

std::string printable(std::string_view text) { return cleaned(text, false); }

size_t text_width(std::string_view text) {
  return text.size() - std::ranges::count_if(text, continues_character);
}

std::string shortened(std::string_view text, size_t width) {
  const size_t length = text_width(text);
  if (length <= width) return std::string(text);
  const size_t kept = std::max<size_t>(width, 3) - 3;
  return fmt::format("{}...{}", text.substr(0, offset_of_character(text, kept / 2)),
                     text.substr(offset_of_character(text, length - (kept - kept / 2))));
}

std::string source_text(const binary::SourceLine& source) {
  if (source.line == 0) return {};
  const std::string file = printable(source.file.substr(source.file.rfind('/') + 1));
  return fmt::format("{}:{}", file, source.line);
}

std::string dimensions_text(const std::array<uint32_t, 3>& size) {
  return fmt::format("{}x{}x{}", size[0], size[1], size[2]);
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
