#include "instrument/inlining/python_calls.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/files.h"

namespace warpglass::instrument {
namespace {

struct PythonWord {
  std::string_view text;
  uint32_t line;
  size_t indent;  // of its statement
  char next;      // the first character after it that is no blank
  bool in_brackets;
};

bool is_name_character(char each) {
  const auto code = static_cast<uint8_t>(each);
  return std::isalnum(code) != 0 || each == '_' || code >= 0x80;
}

size_t end_of_string(std::string_view text, size_t start) {
  const std::string triple(3, text[start]);
  const std::string_view quote = text.substr(start, text.substr(start, 3) == triple ? 3 : 1);
  size_t at = start + quote.size();
  while (at < text.size() && !text.substr(at).starts_with(quote)) at += text[at] == '\\' ? 2 : 1;
  return std::min(at + quote.size(), text.size());
}

// Names and numbers, outside comments and strings.
std::vector<PythonWord> python_words(std::string_view text) {
  std::vector<PythonWord> words;
  uint32_t line = 1;
  size_t indent = 0;
  size_t depth = 0;
  for (size_t at = text.starts_with("\xef\xbb\xbf") ? 3 : 0, end = 0; at < text.size(); at = end) {
    const char first = text[at];
    end = at + 1;
    if (first == '#') end = std::min(text.find('\n', at), text.size());
    if (first == '"' || first == '\'') end = end_of_string(text, at);
    if (first == '\\') end = std::min(text.find('\n', at), text.size() - 1) + 1;
    if (first == '(' || first == '[' || first == '{') ++depth;
    if ((first == ')' || first == ']' || first == '}') && depth > 0) --depth;
    if (first == '\n' && depth == 0) indent = text.find_first_not_of(" \t", end) - end;
    if (is_name_character(first)) {
      while (end < text.size() && is_name_character(text[end])) ++end;
      const size_t next = text.find_first_not_of(' ', end);
      words.push_back({text.substr(at, end - at), line, indent,
                       next < text.size() ? text[next] : '\n', depth > 0});
    }
    line += std::ranges::count(text.substr(at, end - at), '\n');
  }
  return words;
}

}  // namespace

PythonCalls::PythonCalls(const std::vector<binary::CompiledFile>& files) {
  std::set<std::string> seen;
  for (const binary::CompiledFile& file : files) {
    if (!file.path.ends_with(".py") || !seen.insert(file.path).second) continue;
    try {
      const Bytes text = read_file(file.path, kLargestSource);
      if (file.bytes != 0 && file.bytes != text.size()) continue;
      add_source(file.path, as_text(text));
    } catch (const Error&) {
      // Its lines then count as their caller's.
    }
  }
}

void PythonCalls::add_source(const std::string& path, std::string_view text) {
  std::vector<std::pair<size_t, size_t>> open;  // definitions, with their indents
  const std::vector<PythonWord> words = python_words(text);
  for (size_t i = 0; i < words.size(); ++i) {
    const PythonWord& word = words[i];
    const bool starts_line = i == 0 || words[i - 1].line != word.line;
    while (starts_line && !word.in_brackets && !open.empty() && word.indent <= open.back().second) {
      open.pop_back();
    }
    if (word.text == "def" && i + 1 < words.size()) {
      open.emplace_back(definitions_.size(), word.indent);
      definitions_.push_back({std::string(words[++i].text), path, word.line, word.line});
    } else if (!open.empty()) {
      Definition& holder = definitions_[open.back().first];
      holder.last_line = word.line;
      // It is called, or handed to another, as reductions take theirs.
      if (word.next == '(' || (word.in_brackets && (word.next == ',' || word.next == ')'))) {
        holder.mentions.emplace(word.text, word.line);
      }
    }
  }
}

const PythonCalls::Callers& PythonCalls::callers_in(const std::string& symbol) {
  const auto [known, is_new] = callers_.try_emplace(symbol);
  Callers& callers = known->second;
  if (!is_new) return callers;
  // Triton adds a module and types to the name of a function that it does not inline.
  size_t longest = 0;
  for (const Definition& each : definitions_) {
    if (symbol.find(each.name) != std::string::npos) longest = std::max(longest, each.name.size());
  }
  std::vector<size_t> reached;
  for (size_t index = 0; index < definitions_.size(); ++index) {
    const std::string& name = definitions_[index].name;
    if (name.size() != longest || symbol.find(name) == std::string::npos) continue;
    callers[index] = {index, 0};
    reached.push_back(index);
  }
  for (size_t next = 0; next < reached.size(); ++next) {
    const size_t caller = reached[next];
    for (size_t callee = 0; callee < definitions_.size(); ++callee) {
      auto [first, end] = definitions_[caller].mentions.equal_range(definitions_[callee].name);
      if (first == end || callee == caller) continue;
      const uint32_t line = first->second == std::prev(end)->second ? first->second : 0;
      const auto [found, is_first] = callers.try_emplace(callee, Caller{caller, line});
      if (is_first) {
        reached.push_back(callee);
      } else if (found->second.definition != callee) {
        found->second = {reached[0], 0};
      }
    }
  }
  return callers;
}

std::vector<binary::InlineFrame> PythonCalls::stack_of(const binary::SourceLine& line,
                                                       const std::string& symbol) {
  const Callers& callers = callers_in(symbol);
  size_t inner = definitions_.size();
  for (size_t index = 0; index < definitions_.size(); ++index) {
    const Definition& each = definitions_[index];
    if (each.first_line <= line.line && line.line <= each.last_line && each.file == line.file) {
      inner = index;
    }
  }
  if (inner == definitions_.size() || callers.empty()) return {};
  std::vector<binary::InlineFrame> stack;
  binary::SourceLine place = line;
  for (size_t at = inner;;) {
    const auto caller = callers.find(at);
    if (caller != callers.end() && caller->second.definition == at) break;
    stack.push_back({place, definitions_[at].name});
    place = {};
    if (caller == callers.end()) break;
    at = caller->second.definition;
    if (caller->second.line != 0) place = {definitions_[at].file, caller->second.line};
  }
  stack.push_back({place, ""});
  return stack;
}

}  // namespace warpglass::instrument
