#include "format/capture/arguments.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/names.h"

namespace warpglass::format::capture {
namespace {

constexpr size_t kMostShownBytes = 32;

// Empty for a name that has none, such as an extern "C" kernel's.
std::vector<std::string> parameter_types(const std::string& demangled) {
  std::vector<std::string> types;
  if (!demangled.ends_with(')')) return types;
  int depth = 0;
  size_t end = demangled.size() - 1;
  for (size_t at = end; at-- > 0;) {
    const char letter = demangled[at];
    if (depth == 0 && (letter == ',' || letter == '(')) {
      const size_t begin = std::min(at + (letter == ',' ? 2 : 1), end);
      types.insert(types.begin(), demangled.substr(begin, end - begin));
      end = at;
      if (letter == '(') break;
    }
    if (letter == ')' || letter == '>' || letter == '}') ++depth;
    if (letter == '(' || letter == '<' || letter == '{') --depth;
  }
  return types;
}

std::string value_text(std::string_view type, ByteView bytes) {
  if (type == "float" && bytes.size() == 4) return fmt::to_string(load<float>(bytes, 0));
  if (type == "double" && bytes.size() == 8) return fmt::to_string(load<double>(bytes, 0));
  if (!std::has_single_bit(bytes.size()) || bytes.size() > 8) {
    return fmt::format(
        "{{{:02x}{}}}", fmt::join(bytes.first(std::min(bytes.size(), kMostShownBytes)), " "),
        bytes.size() > kMostShownBytes ? fmt::format(" ... {} bytes", bytes.size()) : "");
  }
  uint64_t value = 0;
  std::memcpy(&value, bytes.data(), bytes.size());
  if (type == "bool") return value != 0 ? "true" : "false";
  const bool is_unsigned = type.starts_with("unsigned ") && !type.ends_with('*');
  if (is_unsigned) return fmt::to_string(value);
  constexpr std::array kSigned{"char", "signed char", "short", "int", "long", "long long"};
  if (std::ranges::count(kSigned, type) == 0) return fmt::format("{:#x}", value);
  const size_t unused_bits = 64 - 8 * bytes.size();
  return fmt::to_string(static_cast<int64_t>(value << unused_bits) >> unused_bits);
}

}  // namespace

std::vector<uint64_t> words_of(ByteView argument) {
  std::vector<uint64_t> words(argument.size() / sizeof(uint64_t));
  for (size_t at = 0; at < words.size(); ++at)
    words[at] = load<uint64_t>(argument, at * sizeof(uint64_t));
  return words;
}

std::vector<std::string> argument_texts(const Launch& launch) {
  std::vector<std::string> texts = parameter_types(demangle(launch.symbol));
  if (texts.size() != launch.arguments.size()) texts.assign(launch.arguments.size(), "");
  for (size_t at = 0; at < texts.size(); ++at)
    texts[at] += (texts[at].empty() ? "" : " ") + value_text(texts[at], launch.arguments[at]);
  return texts;
}

std::vector<Stretch> writable_stretches(const Capture& capture) {
  const std::vector<std::string> texts = argument_texts(capture.launch);
  std::map<uint64_t, bool> is_writable;
  for (size_t at = 0; at < texts.size(); ++at) {
    for (const uint64_t word : words_of(capture.launch.arguments[at])) {
      const Region* const region = capture.region_at(word);
      if (region != nullptr && region->kind != Region::Kind::kVariable)
        is_writable[word] |= texts[at].find(" const* 0x") == std::string::npos;
    }
  }
  std::vector<Stretch> stretches;
  for (const auto& [address, may_write] : is_writable) {
    const auto next = is_writable.upper_bound(address);
    const uint64_t end = std::min(capture.region_at(address)->end(),
                                  next != is_writable.end() ? next->first : UINT64_MAX);
    if (may_write) stretches.push_back({address, end - address});
  }
  return stretches;
}

std::string region_name(const Capture& capture, const Region& region) {
  if (region.kind == Region::Kind::kVariable) return "the variable " + demangle(region.name);
  if (region.kind == Region::Kind::kArrayLevel) return "a CUDA array";
  std::vector<size_t> numbers;
  for (size_t at = 0; at < capture.launch.arguments.size(); ++at) {
    const auto points_into = [&](uint64_t word) { return capture.region_at(word) == &region; };
    if (std::ranges::any_of(words_of(capture.launch.arguments[at]), points_into))
      numbers.push_back(at + 1);
  }
  if (numbers.empty()) return fmt::format("the memory at {:#x}", region.address);
  return fmt::format("argument{} {}", numbers.size() > 1 ? "s" : "", fmt::join(numbers, ", "));
}

}  // namespace warpglass::format::capture
