#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "rules/message.h"

// What the TOML files of rules/ and of a user's folders say. docs/reference/rules.md gives their
// form.
namespace warpglass::rules {

// What every kind of rule has.
struct Rule {
  std::string name;
  std::string place;  // "file:line"
  size_t folder = 0;  // 0 for the shipped rules
  // It is shipped, or it is a user's version of a shipped rule, whose name it has.
  bool has_shipped_name = false;
};

// A name in an expression. A metric has no choices, a [values] entry one and a [largest] table any.
struct Slot : Rule {
  struct Choice {
    std::string label;
    Expression value;
  };
  std::vector<Choice> choices;
  std::optional<Expression> what_if;
  bool is_recorded = false;  // a metric that some expression takes as its first choice
};

struct VerdictRule : Rule {
  Expression when;
  Message cause;
  Message text;
  std::optional<Message> healthy;  // said if no cure applies
};

struct CureRule : Rule {
  Expression when;
  Expression gain;
  Message evidence;
  Message advice;
  std::string line;                    // a stall reason or a kind of instruction; may be empty
  std::vector<std::string> unless;     // cures that name the cause of which this one sees a symptom
  std::optional<Expression> measured;  // where it is known, it stands in for the gain
  std::optional<Message> triton_advice;
  std::optional<Message> library_advice;  // without it, a library's kernel does not get this cure
};

struct NoteRule : Rule {
  Expression when;
  Message text;
};

struct SectionRule : Rule {
  struct Row {
    std::string group;
    std::string label;
    Expression value;
    std::string unit;
    bool is_bar = false;
  };
  std::vector<Row> rows;
};

struct RoofRule : Rule {
  Expression peak;       // FLOP/s
  Expression achieved;   // FLOP/s
  Expression bandwidth;  // bytes/s at the peak
  Expression traffic;    // bytes/s achieved
};

struct RuleSet {
  std::vector<Slot> slots;
  std::map<std::string, uint32_t, std::less<>> slot_by_name;
  std::vector<uint32_t> value_order;  // each value comes after those that it reads
  std::vector<VerdictRule> verdicts;  // the first that holds is given
  std::vector<CureRule> cures;
  std::vector<NoteRule> notes;
  std::vector<SectionRule> sections;
  std::vector<RoofRule> roofs;
  std::set<std::string, std::less<>> shipped_expressions;

  // False for what a user's version of a shipped rule has left as it was.
  [[nodiscard]] bool is_users_own(const Rule& rule, const Expression& expression) const {
    return rule.folder != 0 &&
           !(rule.has_shipped_name && shipped_expressions.contains(expression.text()));
  }
};

struct RuleText {
  std::string file;
  std::string text;
  size_t folder = 0;
};

constexpr size_t kMaxRuleFileBytes = 256 << 10;

// A later folder's rule replaces an earlier one's of the same name, and an unchanged copy of a
// shipped file is passed over. Both throw Error for a mistake, with its file and line.
RuleSet parse_rules(const std::vector<RuleText>& files);
// The shipped rules, and then every *.toml file of each folder.
RuleSet load_rules(const std::vector<std::string>& folders = {});

// Does it come from the driver, the sampler or the occupancy calculator, and not from a counter?
bool is_fact(std::string_view metric);

// What `record --counters=full` asks CUPTI for. A GPU may lack some of them.
std::vector<std::string> metrics_to_record(const RuleSet& rules);

}  // namespace warpglass::rules
