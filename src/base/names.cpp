#include "base/names.h"

#include <algorithm>
#include <array>

#include <cxxabi.h>

#include <cctype>
#include <cstdlib>
#include <memory>

namespace warpglass {
namespace {

// "$KERNEL$FUNCTION" is a kernel's private copy of a function, and "FUNCTION$12" a clone.
std::string_view without_copy_marks(std::string_view symbol) {
  if (symbol.starts_with('$')) {
    const size_t second = symbol.find('$', 1);
    if (second != std::string_view::npos) symbol.remove_prefix(second + 1);
  }
  const size_t last_letter = symbol.find_last_not_of("0123456789");
  if (last_letter != std::string_view::npos && last_letter > 0 && symbol[last_letter] == '$') {
    symbol = symbol.substr(0, last_letter);
  }
  if (symbol.starts_with("__nv_static_")) {
    const size_t mangled = symbol.find("__Z");
    if (mangled != std::string_view::npos) symbol.remove_prefix(mangled + 1);
  }
  return symbol;
}

void erase_file_namespaces(std::string& name) {
  for (size_t at = 0; (at = name.find("_INTERNAL_", at)) != std::string::npos;) {
    const size_t end = name.find_first_of(":(<, ", at);
    if (end == std::string::npos || name.compare(end, 2, "::") != 0) return;
    name.erase(at, end + 2 - at);
  }
}

bool has_word_byte_at(std::string_view text, size_t at) {
  return at < text.size() && (std::isalnum(static_cast<uint8_t>(text[at])) != 0 || text[at] == '_');
}

// Each word of the label must be a whole word of the name, except at an end that touches "...".
bool has_words_of(std::string_view name, std::string_view label) {
  // A symbol that was too long to demangle has nothing between its words.
  const bool is_mangled = name.starts_with("_Z");
  size_t at = 0;
  for (size_t start = 0, end = 0; start < label.size(); start = ++end) {
    while (has_word_byte_at(label, end)) ++end;
    const std::string_view word = label.substr(start, end - start);
    if (word.empty()) continue;
    const bool starts_word = !is_mangled && !label.substr(0, start).ends_with("...");
    const bool ends_word = !is_mangled && !label.substr(end).starts_with("...");
    for (;; ++at) {
      at = name.find(word, at);
      if (at == std::string_view::npos) return false;
      const bool starts_well = !starts_word || at == 0 || !has_word_byte_at(name, at - 1);
      if (starts_well && (!ends_word || !has_word_byte_at(name, at + word.size()))) break;
    }
    at += word.size();
  }
  return at != 0;
}

}  // namespace

std::string demangle(std::string_view symbol) {
  // GCC numbers a function's offloaded regions, as in main._omp_fn.1, and spells the dots as "$".
  const bool is_region = symbol.find("$_omp_fn$") != std::string_view::npos;
  std::string name(is_region ? symbol : without_copy_marks(symbol));
  if (is_region) std::ranges::replace(name, '$', '.');
  // PTX has no dots in names, so those of Python's modules are spelt "_$_".
  for (size_t dot = 0; (dot = name.find("_$_")) != std::string::npos;) name.replace(dot, 3, ".");
  if (!name.starts_with("_Z")) return name;
  const std::unique_ptr<char, decltype(&std::free)> plain(
      abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), &std::free);
  if (!plain) return name;
  name = plain.get();
  erase_file_namespaces(name);
  return name;
}

std::string without_signature(std::string_view demangled) {
  size_t end = demangled.rfind(')');
  if (end == std::string_view::npos) return std::string(demangled);
  for (int depth = 1; depth > 0 && end > 0;) {
    --end;
    depth += demangled[end] == ')' ? 1 : demangled[end] == '(' ? -1 : 0;
  }
  if (end == 0) return std::string(demangled);
  const std::string_view name = demangled.substr(0, end);
  // Only templates show a return type; it ends at the last space outside all brackets.
  size_t start = 0;
  if (name.ends_with('>')) {
    int depth = 0;
    for (size_t i = 0; i < name.size(); ++i) {
      if (depth == 0 && name.substr(i).starts_with("operator")) break;
      const char c = name[i];
      if (c == '<' || c == '(' || c == '{') ++depth;
      if (c == '>' || c == ')' || c == '}') --depth;
      if (c == ' ' && depth == 0) start = i + 1;
    }
  }
  return std::string(name.substr(start));
}

std::string as_written(std::string_view demangled) {
  constexpr std::string_view kAnonymous = "(anonymous namespace)::";
  std::string name = without_signature(demangled);
  for (size_t at = 0; (at = name.find(kAnonymous, at)) != std::string::npos;) {
    name.erase(at, kAnonymous.size());
  }
  return name;
}

bool is_label_of(std::string_view label, std::string_view demangled) {
  if (label == demangled) return true;
  // A list numbers the labels that would look alike.
  const size_t number = label.rfind(" #");
  if (number != label.npos && label.find_first_not_of("0123456789", number + 2) == label.npos) {
    label = label.substr(0, number);
  }
  const std::string name = as_written(demangled);
  if (label.find("...") == label.npos) return name.find(label) != name.npos;
  // These would make it a regular expression with three dots in it.
  return label.find_first_of("^$|\\") == label.npos && has_words_of(name, label);
}

bool is_communication_kernel(std::string_view name) {
  const auto has = [name](std::string_view part) { return name.find(part) != name.npos; };
  return (has("nccl") && has("Kernel")) || has("nvshmem") || has("_on_stream_kernel");
}

bool is_delay_kernel(std::string_view name) {
  const auto has = [name](std::string_view part) { return name.find(part) != name.npos; };
  return (has("stream_executor") && has("DelayKernel")) || (has("cuda") && has("spin_kernel"));
}

bool is_library_kernel(std::string_view demangled) {
  const std::string name = without_signature(demangled);
  const auto starts = [&](std::string_view start) { return name.starts_with(start); };
  const auto has = [&](std::string_view part) { return name.find(part) != std::string::npos; };
  return std::ranges::any_of(std::array{"nvjet_",           "ampere_",
                                        "hopper_",          "volta_",
                                        "turing_",          "cudnn",
                                        "cublas",           "cusparse",
                                        "cusolver",         "at::",
                                        "at_cuda_detail::", "pytorch_flash::",
                                        "fmha_cutlass",     "cub::",
                                        "thrust::",         "regular_fft",
                                        "vector_fft",       "internal::gemvx::",
                                        "gemv2T_kernel",    "gemv2N_kernel"},
                             starts) ||
         std::ranges::any_of(std::array{"_xmma_", "<cutlass_", "cublasGemv", "cublasDotParams"},
                             has);
}

}  // namespace warpglass
