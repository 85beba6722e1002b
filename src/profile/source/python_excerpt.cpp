#include "profile/source/python_excerpt.h"

#include <algorithm>
#include <filesystem>
#include <optional>
#include <span>
#include <utility>
#include <vector>

namespace warpglass::profile {
namespace {

// Without their ends, which for Python are "\n", "\r\n" and "\r".
std::vector<std::string_view> physical_lines(std::string_view text) {
  std::vector<std::string_view> lines;
  for (size_t end = 0; (end = text.find_first_of("\r\n")) != text.npos;) {
    lines.push_back(text.substr(0, end));
    text.remove_prefix(end + (text.substr(end).starts_with("\r\n") ? 2 : 1));
  }
  lines.push_back(text);
  return lines;
}

// Follows strings and brackets from line to line, to tell where a statement ends.
class StatementScanner {
 public:
  // Gives whether the statement goes on in the next line.
  bool continues_after(std::string_view line) {
    bool is_joined = false;
    for (size_t at = 0; at < line.size(); ++at) {
      const char c = line[at];
      if (c == '\\') {
        is_joined = ++at == line.size();
      } else if (!quote_.empty()) {
        if (line.substr(at).starts_with(quote_)) at += std::exchange(quote_, "").size() - 1;
      } else if (c == '#') {
        break;
      } else if (c == '"' || c == '\'') {
        quote_.assign(line.substr(at).starts_with(std::string(3, c)) ? 3 : 1, c);
        at += quote_.size() - 1;
      } else if (c == '(' || c == '[' || c == '{') {
        ++depth_;
      } else if (c == ')' || c == ']' || c == '}') {
        is_lost_ |= --depth_ < 0;
      }
    }
    is_lost_ |= quote_.size() == 1 && !is_joined;
    return is_joined || depth_ > 0 || !quote_.empty();
  }

  [[nodiscard]] bool is_balanced() const { return !is_lost_ && depth_ == 0 && quote_.empty(); }

 private:
  std::string quote_;  // that ends the open string
  int depth_ = 0;
  bool is_lost_ = false;
};

bool starts_function(std::string_view statement) {
  const auto take_word = [&](std::string_view word) {
    const size_t next = statement.find_first_not_of(" \t", word.size());
    if (!statement.starts_with(word) || next == word.size() || next == statement.npos) return false;
    statement.remove_prefix(next);
    return true;
  };
  take_word("async");
  return take_word("def");
}

struct PythonFunction {
  size_t first;  // these two are indexes of lines
  size_t last;
  size_t indent;
};

// An outer function stands before those in it. Nothing if the text cannot be followed.
std::optional<std::vector<PythonFunction>> find_functions(std::span<const std::string_view> lines) {
  std::vector<PythonFunction> functions;
  std::vector<size_t> open;
  StatementScanner scanner;
  size_t first = 0;  // of the statement, with its decorators
  bool is_decorated = false;
  for (size_t at = 0; at < lines.size(); ++at) {
    std::string_view line = lines[at];
    if (at == 0 && line.starts_with("\xEF\xBB\xBF")) line.remove_prefix(3);
    line.remove_prefix(std::min(line.find_first_not_of('\f'), line.size()));
    // Python allows only such mixes of tabs and blanks as this count puts in the right order.
    const size_t indent = line.find_first_not_of(" \t\f");
    if (indent == line.npos || line[indent] == '#') continue;
    while (!open.empty() && functions[open.back()].indent >= indent) open.pop_back();
    if (!is_decorated) first = at;
    is_decorated = line[indent] == '@';
    if (starts_function(line.substr(indent))) {
      open.push_back(functions.size());
      functions.push_back({first, at, indent});
    }
    while (scanner.continues_after(lines[at]) && at + 1 < lines.size()) ++at;
    for (const size_t function : open) functions[function].last = at;
  }
  return scanner.is_balanced() ? std::optional(functions) : std::nullopt;
}

}  // namespace

bool is_python(std::string_view path, std::string_view text) {
  const std::string extension = std::filesystem::path(path).extension();
  if (extension == ".py") return true;
  if (extension.starts_with(".c") || extension.starts_with(".h")) return false;
  return std::ranges::any_of(physical_lines(text), [](std::string_view line) {
    return starts_function(line.substr(std::min(line.find_first_not_of(" \t"), line.size())));
  });
}

std::string python_excerpt(std::string_view text, const std::set<uint32_t>& lines) {
  const std::vector<std::string_view> all = physical_lines(text);
  // For each line, the first and the last that it keeps.
  std::vector<std::pair<size_t, size_t>> extents(all.size());
  for (size_t at = 0; at < all.size(); ++at) extents[at] = {at, at};
  for (const auto& [first, last, indent] :
       find_functions(all).value_or(std::vector<PythonFunction>())) {
    std::fill_n(&extents[first], last - first + 1, std::pair(first, last));
  }
  std::vector<bool> is_kept(all.size());
  for (const uint32_t line : lines) {
    if (line == 0 || line > all.size()) continue;
    const auto [first, last] = extents[line - 1];
    std::fill_n(is_kept.begin() + first, last - first + 1, true);
  }
  std::string excerpt;
  for (size_t at = 0; at < all.size(); ++at) {
    if (at != 0) excerpt += '\n';
    if (is_kept[at]) excerpt += all[at];
  }
  return excerpt;
}

}  // namespace warpglass::profile
