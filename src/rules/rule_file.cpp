#include <fmt/ranges.h>

#include <algorithm>

#include "base/error.h"
#include "base/stalls.h"
#include "rules/linking.h"
#include "rules/rule_set.h"
#include "rules/toml_library.h"

namespace warpglass::rules {
namespace {

using Keys = const std::vector<std::string_view>&;
using Entry = std::pair<std::string, const toml::node*>;

// It also bounds how deep dotted keys nest, which toml++ does not.
constexpr size_t kMaxLineBytes = 4000;

std::vector<std::string_view> line_kinds() {
  std::vector<std::string_view> kinds{"any", "global", "shared", "local", "branch"};
  kinds.insert(kinds.end(), kSampledStalls.begin(), kSampledStalls.end() - 1);  // not "other"
  return kinds;
}

bool is_among(std::string_view word, Keys words) {
  return std::find(words.begin(), words.end(), word) != words.end();
}

class RuleFileReader {
 public:
  RuleFileReader(const RuleText& file, RuleSet& rules, UsedSlots& used)
      : file_(file), rules_(rules), used_(used) {}

  void read(std::vector<toml::table>& shipped_files) {
    toml::table root = parse();
    // A copy would otherwise undo, or clash with, what the user's other files change.
    if (file_.folder != 0 && std::ranges::count(shipped_files, root) != 0) return;
    allow(root, {"values", "largest", "what_if", "verdict", "cure", "note", "section", "roof"});
    for (const auto& [name, node] : entries(root.get("values"))) {
      define(name, *node, {{name, expression(*node)}});
    }
    for (const auto& [name, node] : entries(root.get("largest"))) read_largest(name, *node);
    for (const auto& [name, node] : entries(root.get("what_if"))) {
      Expression replacement = expression(*node);
      rules_.slots[value_slot(name, *node)].what_if = std::move(replacement);
    }
    for (const toml::table* table : list(root, "verdict")) read_verdict(*table);
    for (const toml::table* table : list(root, "cure")) read_cure(*table);
    for (const toml::table* table : list(root, "note")) read_note(*table);
    for (const toml::table* table : list(root, "section")) read_section(*table);
    for (const toml::table* table : list(root, "roof")) read_roof(*table);
    if (file_.folder == 0) shipped_files.push_back(std::move(root));
  }

 private:
  [[nodiscard]] toml::table parse() const {
    for (size_t start = 0, line = 1; start < file_.text.size(); ++line) {
      const size_t end = std::min(file_.text.find('\n', start), file_.text.size());
      if (end - start > kMaxLineBytes) {
        fail("{}:{}: the line is longer than {} bytes.", file_.file, line, kMaxLineBytes);
      }
      start = end + 1;
    }
    try {
      return toml::parse(file_.text);
    } catch (const toml::parse_error& error) {
      fail("{}:{}: this is not TOML. {}.", file_.file, error.source().begin.line,
           error.description());
    }
  }

  void read_largest(const std::string& name, const toml::node& node) {
    std::vector<Slot::Choice> choices;
    for (const auto& [label, value] : entries(&node))
      choices.push_back({label, expression(*value)});
    if (choices.empty()) refuse(node, "a [largest] table needs at least one entry");
    define(name, node, std::move(choices));
  }

  void read_verdict(const toml::table& table) {
    allow(table, {"name", "when", "cause", "text", "healthy"});
    VerdictRule verdict{head(table), expression(need(table, "when"))};
    if (table.contains("cause")) verdict.cause = message(need(table, "cause"));
    verdict.text = message(need(table, "text"));
    if (table.contains("healthy")) verdict.healthy = message(need(table, "healthy"));
    for (const VerdictRule& other : rules_.verdicts) {
      verdict.has_shipped_name |= other.folder == 0 && other.name == verdict.name;
    }
    rules_.verdicts.push_back(std::move(verdict));
  }

  void read_cure(const toml::table& table) {
    allow(table, {"name", "when", "gain", "evidence", "advice", "line", "unless", "measured",
                  "triton_advice", "library_advice"});
    if (need(table, "when").value_exact<bool>() == false) {
      return add(rules_.cures, CureRule{head(table), expression(need(table, "when")),
                                        expression(need(table, "when"))});
    }
    CureRule cure{head(table),
                  expression(need(table, "when")),
                  expression(need(table, "gain")),
                  message(need(table, "evidence")),
                  message(need(table, "advice")),
                  one_of(table, "line", line_kinds())};
    if (const toml::node* unless = table.get("unless")) {
      if (!unless->is_array()) refuse(*unless, "`unless` must be a list of names");
      for (const toml::node& name : *unless->as_array()) cure.unless.push_back(text(name));
    }
    if (const toml::node* measured = table.get("measured")) cure.measured = expression(*measured);
    if (const toml::node* advice = table.get("triton_advice"))
      cure.triton_advice = message(*advice);
    if (const toml::node* advice = table.get("library_advice"))
      cure.library_advice = message(*advice);
    add(rules_.cures, std::move(cure));
  }

  void read_note(const toml::table& table) {
    allow(table, {"name", "when", "text"});
    add(rules_.notes,
        NoteRule{head(table), expression(need(table, "when")), message(need(table, "text"))});
  }

  void read_section(const toml::table& table) {
    allow(table, {"name", "rows"});
    SectionRule section{head(table)};
    for (const toml::table* row : list(table, "rows")) {
      allow(*row, {"group", "label", "value", "unit", "show"});
      section.rows.push_back({text_or_empty(*row, "group"), text(need(*row, "label")),
                              expression(need(*row, "value")), text_or_empty(*row, "unit"),
                              one_of(*row, "show", {"bar", "plain"}) == "bar"});
    }
    add(rules_.sections, std::move(section));
  }

  void read_roof(const toml::table& table) {
    allow(table, {"name", "peak", "achieved", "bandwidth", "traffic"});
    add(rules_.roofs,
        RoofRule{head(table), expression(need(table, "peak")), expression(need(table, "achieved")),
                 expression(need(table, "bandwidth")), expression(need(table, "traffic"))});
  }

  [[nodiscard]] Rule head(const toml::table& table) const {
    const std::string name = text(need(table, "name"));
    if (name.empty()) refuse(table, "`name` is empty");
    return {name, place(table), file_.folder, file_.folder == 0};
  }

  template <typename Kind>
  void add(std::vector<Kind>& known, Kind rule) const {
    const auto same = std::find_if(known.begin(), known.end(),
                                   [&](const Kind& other) { return other.name == rule.name; });
    if (same == known.end()) return known.push_back(std::move(rule));
    check_may_replace(*same, rule.place);
    rule.has_shipped_name = same->has_shipped_name;
    *same = std::move(rule);
  }

  void check_may_replace(const Rule& earlier, const std::string& where) const {
    if (earlier.folder != file_.folder) return;
    fail("{}: `{}` is already defined at {}.", where, earlier.name, earlier.place);
  }

  void define(const std::string& name, const toml::node& node, std::vector<Slot::Choice> choices) {
    const uint32_t index = value_slot(name, node);
    Slot& slot = rules_.slots[index];
    if (!slot.choices.empty()) check_may_replace(slot, place(node));
    if (file_.folder == 0) used_.insert(index);  // the report itself reads some of ours
    slot.place = place(node);
    slot.folder = file_.folder;
    slot.choices = std::move(choices);
  }

  uint32_t value_slot(const std::string& name, const toml::node& node) {
    if (!is_value_name(name)) {
      refuse(node, fmt::format("`{}` cannot name a value; use letters, digits and single "
                               "underscores, and no keyword",
                               name));
    }
    return slot_of(name, node);
  }

  uint32_t slot_of(std::string_view name, const toml::node& first_use) {
    const auto [known, is_new] = rules_.slot_by_name.emplace(name, rules_.slots.size());
    if (is_new) rules_.slots.push_back({{known->first, place(first_use), file_.folder}});
    return known->second;
  }

  template <typename Compiled>
  Compiled compile(const std::string& source, const toml::node& node, std::string_view kind) {
    try {
      return Compiled(source, [&](std::string_view name, bool is_fallback) {
        const uint32_t index = slot_of(name, node);
        used_.insert(index);
        if (is_metric_name(name) && !is_fallback) rules_.slots[index].is_recorded = true;
        return index;
      });
    } catch (const Error& error) {
      refuse(node, fmt::format("in this {}, {}", kind, error.what()));
    }
  }

  Expression expression(const toml::node& node) {
    Expression result =
        node.is_string() ? compile<Expression>(text(node), node, "expression") : constant(node);
    if (file_.folder == 0) rules_.shipped_expressions.insert(result.text());
    return result;
  }

  Expression constant(const toml::node& node) {
    const std::optional<double> number =
        node.is_boolean() ? std::optional<double>(node.value_or(false)) : node.value<double>();
    if (!number || !std::isfinite(*number)) {
      refuse(node, "expected a number, or an expression in quotes");
    }
    return compile<Expression>(fmt::to_string(*number), node, "number");
  }

  Message message(const toml::node& node) { return compile<Message>(text(node), node, "text"); }

  [[nodiscard]] std::string text(const toml::node& node) const {
    if (!node.is_string()) refuse(node, "expected text in quotes");
    return node.as_string()->get();
  }

  [[nodiscard]] std::string text_or_empty(const toml::table& table, std::string_view key) const {
    return table.contains(key) ? text(need(table, key)) : "";
  }

  [[nodiscard]] std::string one_of(const toml::table& table, std::string_view key,
                                   Keys choices) const {
    std::string word = text_or_empty(table, key);
    if (table.contains(key) && !is_among(word, choices)) {
      refuse(need(table, key),
             fmt::format("`{}` must be one of {}", key, fmt::join(choices, ", ")));
    }
    return word;
  }

  [[nodiscard]] const toml::node& need(const toml::table& table, std::string_view key) const {
    if (!table.contains(key)) refuse(table, fmt::format("`{}` is missing", key));
    return *table.get(key);
  }

  void allow(const toml::table& table, Keys keys) const {
    for (const auto& [key, node] : entries(&table)) {
      if (is_among(key, keys)) continue;
      refuse(*node,
             fmt::format("`{}` means nothing here; there are {}", key, fmt::join(keys, ", ")));
    }
  }

  // In the order of the file, where toml++ keeps them in that of the alphabet.
  std::vector<Entry> entries(const toml::node* table) const {
    if (table == nullptr) return {};
    if (!table->is_table()) refuse(*table, "expected a table, with its name in single brackets");
    std::vector<Entry> found;
    for (const auto& [key, node] : *table->as_table()) found.emplace_back(key.str(), &node);
    std::sort(found.begin(), found.end(), [](const Entry& a, const Entry& b) {
      return a.second->source().begin < b.second->source().begin;
    });
    return found;
  }

  [[nodiscard]] std::vector<const toml::table*> list(const toml::table& parent,
                                                     std::string_view key) const {
    const toml::node* const node = parent.get(key);
    if (node == nullptr) return {};
    if (!node->is_array() || !(node->as_array()->empty() || node->is_array_of_tables())) {
      refuse(*node, fmt::format("`{0}` must be a list of tables, as [[{0}]] makes", key));
    }
    std::vector<const toml::table*> tables;
    for (const toml::node& element : *node->as_array()) tables.push_back(element.as_table());
    return tables;
  }

  [[nodiscard]] std::string place(const toml::node& node) const {
    return fmt::format("{}:{}", file_.file, node.source().begin.line);
  }

  [[noreturn]] void refuse(const toml::node& node, std::string_view why) const {
    fail("{}: {}.", place(node), why);
  }

  const RuleText& file_;
  RuleSet& rules_;
  UsedSlots& used_;
};

}  // namespace

RuleSet parse_rules(const std::vector<RuleText>& files) {
  RuleSet rules;
  try {
    UsedSlots used;
    std::vector<toml::table> shipped_files;
    for (const RuleText& file : files) RuleFileReader(file, rules, used).read(shipped_files);
    link_rules(rules);
    check_unused_values(rules, used);
  } catch (const Error& error) {
    // It quotes the file, and goes to a terminal.
    std::string why = error.what();
    std::replace_if(
        why.begin(), why.end(), [](uint8_t byte) { return byte < ' ' && byte != '\n'; }, '?');
    throw Error(why);
  }
  return rules;
}

}  // namespace warpglass::rules
