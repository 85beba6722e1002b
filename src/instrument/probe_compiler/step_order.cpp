#include "instrument/probe_compiler/step_order.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

namespace warpglass::instrument {
namespace {

// By value: how many steps write it.
std::map<uint32_t, unsigned> count_writes(const std::vector<Step>& steps) {
  std::map<uint32_t, unsigned> writes;
  for (const Step& step : steps) {
    if (!step.result.is_constant()) ++writes[step.result.number];
  }
  return writes;
}

class QuestionRepeater {
 public:
  explicit QuestionRepeater(Steps code)
      : given_(std::move(code.steps)), result_{{}, std::move(code.values)} {}

  Steps repeat() {
    auto writes = count_writes(given_);
    for (const Step& step : given_) {
      const unsigned cost = cost_of(step);
      if (cost <= kMostSteps && writes[step.result.number] == 1) {
        repeatable_[step.result.number] = {step, cost};
      } else {
        write(step);
      }
    }
    return std::move(result_);
  }

 private:
  // As many as thread() and block() take together.
  static constexpr unsigned kMostSteps = 16;

  [[nodiscard]] unsigned cost_of(const Step& step) const {
    const bool asks =
        step.op == Op::kSpecial || step.op == Op::kLaunchConstant || step.op == Op::kSiteNumber;
    if (!asks && step.op > Op::kShiftRight) return UINT16_MAX;
    unsigned cost = 1;
    for (const Term term : {step.a, step.b, step.c, step.guard}) {
      if (term.kind != Term::Kind::kValue) continue;
      const auto known = repeatable_.find(term.number);
      cost += known != repeatable_.end() ? known->second.second : UINT16_MAX;
    }
    return cost;
  }

  // NOLINTNEXTLINE(misc-no-recursion): kMostSteps bounds it
  void write(Step step) {
    for (Term* const term : {&step.a, &step.b, &step.c}) {
      const auto known = repeatable_.find(term->number);
      if (term->kind != Term::Kind::kValue || known == repeatable_.end()) continue;
      Step again = known->second.first;
      result_.values.push_back(result_.values[term->number]);
      term->number = again.result.number = static_cast<uint32_t>(result_.values.size() - 1);
      write(again);
    }
    result_.steps.push_back(step);
  }

  std::vector<Step> given_;
  Steps result_;
  std::map<uint32_t, std::pair<Step, unsigned>> repeatable_;  // by value, with its cost
};

}  // namespace

Steps without_needless_copies(Steps code) {
  auto writes = count_writes(code.steps);
  const auto is_copy = [&](const Step& step) {
    return step.op == Op::kMove && step.guard == kAlways && step.b.kind == Term::Kind::kValue &&
           code.values[step.result.number] == 1 && writes[step.result.number] == 1;
  };
  std::map<uint32_t, Term> originals;  // by the copy
  std::set<uint32_t> read;
  for (Step& step : code.steps) {
    // A later step of the loop may change an original before the next turn.
    if (step.op == Op::kLoopStart) originals.clear();
    for (Term* const term : {&step.a, &step.b, &step.c}) {
      if (term->kind != Term::Kind::kValue) continue;
      if (step.op <= Op::kDiffer && originals.contains(term->number))
        *term = originals[term->number];
      read.insert(term->number);
    }
    if (step.result.is_constant()) continue;
    std::erase_if(originals,
                  [&](const auto& copy) { return copy.second.number == step.result.number; });
    if (is_copy(step)) originals[step.result.number] = step.b;
  }
  std::erase_if(code.steps, [&](const Step& step) {
    return is_copy(step) && !read.contains(step.result.number);
  });
  return code;
}

Steps with_slow_steps_first(Steps code) {
  constexpr unsigned kMostEarlyWords = 6;
  std::vector<Step>& steps = code.steps;
  unsigned words = 0;
  auto early_end = steps.begin();
  for (auto step = steps.begin(); step != steps.end(); ++step) {
    const bool is_address = step->op == Op::kTablesLow || step->op == Op::kTablesHigh;
    const bool loads_table = step->op == Op::kLoadTable && step->guard == kAlways &&
                             std::any_of(steps.begin(), early_end, [&](const Step& early) {
                               return early.result == step->a;
                             });
    if (!is_address && !loads_table && step->op != Op::kSpecial) continue;
    words += is_address ? 0 : step->words()[3];
    if (words > kMostEarlyWords) break;
    std::rotate(step->op == Op::kSpecial ? steps.begin() : early_end, step, step + 1);
    ++early_end;
  }
  return code;
}

Steps with_conditions_as_words(Steps code, size_t reach) {
  const std::vector<Step> given = std::exchange(code.steps, {});
  const auto is_condition = [&](Term term) {
    return term.kind == Term::Kind::kValue && code.values[term.number] == 0;
  };
  const auto new_value = [&](uint8_t words) {
    code.values.push_back(words);
    return Term(Term::Kind::kValue, static_cast<uint32_t>(code.values.size() - 1));
  };
  std::map<uint32_t, size_t> last_uses;
  for (size_t i = 0; i < given.size(); ++i) {
    for (const Term term : {given[i].a, given[i].b, given[i].c, given[i].guard}) {
      if (is_condition(term)) last_uses[term.number] = i;
    }
  }
  std::map<uint32_t, Term> words;  // 0 where the condition holds
  for (size_t i = 0; i < given.size(); ++i) {
    Step step = given[i];
    for (Term* const term : {&step.a, &step.b, &step.c, &step.guard}) {
      if (!is_condition(*term) || !words.contains(term->number)) continue;
      code.steps.push_back({.op = Op::kCompare,
                            .a = words[term->number],
                            .detail = relation::kEqual,
                            .result = new_value(0)});
      term->number = code.steps.back().result.number;
    }
    code.steps.push_back(step);
    if (!is_condition(step.result) || last_uses[step.result.number] <= i + reach) continue;
    code.steps.push_back({.op = Op::kSelect, .b = 1, .c = step.result, .result = new_value(1)});
    words[step.result.number] = code.steps.back().result;
  }
  return code;
}

Steps with_questions_repeated(Steps code) { return QuestionRepeater(std::move(code)).repeat(); }

}  // namespace warpglass::instrument
