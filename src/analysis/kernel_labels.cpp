#include "analysis/kernel_labels.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <numeric>
#include <set>
#include <utility>

#include "analysis/wording.h"
#include "base/names.h"

namespace warpglass::analysis {
namespace {

struct SplitName {
  std::string function;            // without its namespaces and template arguments
  std::vector<std::string> words;  // the names in those arguments, each once, in order
};

bool is_word_byte(char c) { return std::isalnum(static_cast<uint8_t>(c)) != 0 || c == '_'; }

bool tells_nothing(std::string_view word) {
  constexpr auto kNoise = std::to_array<std::string_view>(
      {"anonymous", "namespace", "operator", "lambda", "const", "unsigned", "void", "true", "false",
       "int", "long", "char", "bool", "array", "TensorIterator", "TensorIteratorBase"});
  // What PyTorch wraps around a kernel's own functor.
  constexpr auto kWrappers = std::to_array<std::string_view>(
      {"Metadata", "OffsetCalculator", "gpu_kernel_impl", "wrapper", "WithCast", "WithoutCast"});
  if (std::ranges::any_of(kWrappers, [word](auto part) { return word.find(part) != word.npos; }))
    return true;
  return word.size() < 2 || std::isdigit(static_cast<uint8_t>(word[0])) != 0 ||
         std::ranges::find(kNoise, word) != kNoise.end();
}

// The C++ library does not demangle a symbol of over 1,024 bytes. Its names each follow their
// length.
SplitName split_symbol(std::string_view symbol) {
  SplitName split;
  std::set<std::string_view> seen;
  for (size_t at = 0; at < symbol.size();) {
    size_t length = 0;
    const size_t start =
        std::from_chars(&symbol[at], symbol.data() + symbol.size(), length).ptr - symbol.data();
    // Digits also stand in substitutions, as in S1_, and in values, as in Li128E.
    const bool is_value = at >= 2 && symbol[at - 2] == 'L';
    if (length < 3 || length > symbol.size() - start || is_value || symbol[at - 1] == 'S') {
      at = std::max(start, at + 1);
      continue;
    }
    const std::string_view word = symbol.substr(start, length);
    at = start + length;
    if (at < symbol.size() && std::isdigit(static_cast<uint8_t>(symbol[at])) != 0) continue;
    if (split.function.empty()) {
      split.function = word;
    } else if (!tells_nothing(word) && seen.insert(word).second) {
      split.words.emplace_back(word);
    }
  }
  return split;
}

SplitName split_name(std::string_view demangled) {
  if (demangled.starts_with("_Z")) {
    SplitName split = split_symbol(printable(demangled));
    if (!split.function.empty()) return split;
  }
  const std::string whole = printable(without_signature(demangled));
  const std::string_view name = whole;
  const size_t arguments = std::min(name.find('<', 1), name.size());
  const size_t scope = name.substr(0, arguments).rfind("::");
  const size_t start = scope == name.npos ? 0 : scope + 2;
  SplitName split{std::string(name.substr(start, arguments - start))};
  std::set<std::string_view> seen;
  for (size_t at = arguments; at < name.size(); ++at) {
    const size_t end = std::find_if_not(name.begin() + at, name.end(), is_word_byte) - name.begin();
    const std::string_view word = name.substr(at, end - at);
    const bool is_scope = name.substr(end).starts_with("::");
    if (!is_scope && !tells_nothing(word) && seen.insert(word).second)
      split.words.emplace_back(word);
    at = end;
  }
  return split;
}

std::string without_template_arguments(std::string_view name) {
  std::string result;
  int depth = 0;
  for (const char c : name) {
    if (c == '>' && depth > 0) --depth;
    if (depth == 0) result += c;
    if (c == '<' && depth++ == 0) result += "...";
  }
  return depth == 0 ? result : std::string(name);
}

std::vector<std::string> parts_of(std::string_view function) {
  std::vector<std::string> parts(1);
  for (const char letter : function) {
    if (letter == '_') {
      parts.emplace_back();
    } else {
      parts.back() += letter;
    }
  }
  return parts;
}

// "a_b...e...", where the first, second and fifth of six parts are kept.
std::string join_kept(const std::vector<std::string>& parts, const std::vector<bool>& is_kept) {
  std::string text = parts[0];
  for (size_t at = 1; at < parts.size(); ++at) {
    if (is_kept[at]) text += (is_kept[at - 1] ? "_" : "") + parts[at];
    if (!is_kept[at] && is_kept[at - 1]) text += "...";
  }
  return text;
}

}  // namespace

KernelLabels::KernelLabels(const std::vector<std::string_view>& names) {
  for (const std::string_view name : std::set(names.begin(), names.end())) {
    const SplitName split = split_name(name);
    const std::vector<std::string> words =
        split.words.empty() ? parts_of(split.function) : split.words;
    for (const std::string& word : std::set(words.begin(), words.end())) ++kernels_with_word_[word];
  }
}

size_t KernelLabels::kernels_with(std::string_view word) const {
  const auto known = kernels_with_word_.find(word);
  return known == kernels_with_word_.end() ? 0 : known->second;
}

std::string KernelLabels::by_rarest_parts(const std::string& function, size_t width) const {
  const std::vector<std::string> parts = parts_of(function);
  const bool has_relatives = kernels_with(parts[0]) > 1;
  if (!has_relatives || text_width(function) <= width) return shortened(function, width);
  std::vector<size_t> by_rarity(parts.size() - 1);
  std::iota(by_rarity.begin(), by_rarity.end(), 1);
  std::ranges::stable_sort(by_rarity, {}, [&](size_t at) { return kernels_with(parts[at]); });
  std::vector<bool> is_kept(parts.size());
  // The start says what kind of kernel it is, as in sm90_xmma_gemm.
  for (size_t at = 0, length = 0; at < parts.size(); length += parts[at++].size() + 1) {
    is_kept[at] = at == 0 || length + parts[at].size() <= width / 4;
  }
  for (const size_t at : by_rarity) {
    if (is_kept[at] || parts[at].empty()) continue;
    is_kept[at] = true;
    is_kept[at] = text_width(join_kept(parts, is_kept)) <= width;
  }
  return shortened(join_kept(parts, is_kept), width);
}

std::string KernelLabels::label(std::string_view name, size_t width) const {
  constexpr size_t kLeastWord = 12;
  constexpr size_t kMostParts = 64;
  constexpr std::string_view kFrame = "<, ...>";
  std::string plain = printable(as_written(name));
  if (text_width(plain) <= width) return plain;
  // A member of a class template is known by its own name, which follows the arguments. Those of
  // the standard library's functions tell nothing.
  const std::string bare = without_template_arguments(plain);
  if (bare.find(">::") != std::string::npos || bare.starts_with("std::"))
    return shortened(bare, width);
  const SplitName split = split_name(name);
  if (split.words.empty()) {
    const size_t function = plain.find(split.function + "<");
    if (function != std::string::npos) return shortened(plain.substr(function), width);
    const bool has_few_parts = std::cmp_less(std::ranges::count(split.function, '_'), kMostParts);
    return has_few_parts ? by_rarest_parts(split.function, width)
                         : shortened(split.function, width);
  }
  const std::string function = shortened(split.function, std::max(width * 3 / 5, kLeastWord));
  size_t room =
      std::max(width, text_width(function) + kFrame.size()) - text_width(function) - kFrame.size();
  std::vector<std::pair<size_t, size_t>> by_rarity;
  by_rarity.reserve(split.words.size());
  for (const std::string& word : split.words)
    by_rarity.emplace_back(kernels_with(word), by_rarity.size());
  std::ranges::sort(by_rarity);
  std::map<size_t, std::string> kept;
  for (const auto& [kernels, place] : by_rarity) {
    const std::string& word = split.words[place];
    if (!kept.empty() && word.size() + 2 > room) continue;
    room -= kept.empty() ? 0 : 2;
    room -= std::min(room, (kept[place] = shortened(word, room)).size());
  }
  std::string text = function + "<";
  for (const auto& [place, word] : kept) text += word + ", ";
  return shortened(text + "...>", width);
}

std::vector<std::string> KernelLabels::labels(const std::vector<std::string_view>& names,
                                              size_t width) const {
  constexpr size_t kNumberWidth = 3;
  std::vector<std::string> texts;
  std::map<std::string, size_t> uses;
  std::map<std::string_view, size_t> places;
  for (const std::string_view name : names) {
    if (const auto [place, is_first] = places.try_emplace(name, texts.size()); !is_first) {
      texts.push_back(texts[place->second]);
      continue;
    }
    std::string text = label(name, width);
    if (const size_t use = ++uses[text]; use > 1) {
      text = fmt::format("{} #{}", label(name, width - std::min(width, kNumberWidth)), use);
    }
    texts.push_back(std::move(text));
  }
  return texts;
}

std::string short_name(std::string_view demangled, size_t width) {
  return KernelLabels().label(demangled, width);
}

std::vector<std::string> short_names(const std::vector<std::string_view>& demangled, size_t width) {
  return KernelLabels(demangled).labels(demangled, width);
}

std::string name_list(const std::vector<std::string>& demangled, size_t limit) {
  const std::vector<std::string_view> shown(demangled.begin(),
                                            demangled.begin() + std::min(demangled.size(), limit));
  std::string list = fmt::to_string(fmt::join(short_names(shown, 60), ", "));
  if (demangled.size() > limit) list += fmt::format(" and {} more", demangled.size() - limit);
  return list;
}

}  // namespace warpglass::analysis
