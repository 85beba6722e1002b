#include "instrument/probe_compiler/step_builder.h"

#include <algorithm>
#include <ranges>

namespace warpglass::instrument {
namespace {

constexpr Term kNoBits{0};
constexpr Term kAllBits{UINT32_MAX};

bool commutes(Op op) {
  return op == Op::kAdd || op == Op::kMultiplyAdd || op == Op::kAnd || op == Op::kOr ||
         op == Op::kXor || op == Op::kBoth || op == Op::kDiffer || op == Op::kCompare;
}

uint32_t mirrored(uint32_t relations) {
  using namespace relation;
  return (relations & (kEqual | kSigned)) | ((relations & kLess) != 0 ? kGreater : 0) |
         ((relations & kGreater) != 0 ? kLess : 0);
}

bool gives_condition(Op op) {
  return op == Op::kCompare || op == Op::kBoth || op == Op::kDiffer || op == Op::kInSpace ||
         op == Op::kUniformCondition;
}

}  // namespace

Term StepBuilder::new_value(unsigned words) {
  code_.values.push_back(static_cast<uint8_t>(words));
  return {Term::Kind::kValue, static_cast<uint32_t>(code_.values.size() - 1)};
}

Term StepBuilder::perform(Step step) {
  if (!step.has_effect() || step.op == Op::kAtomicAdd) {
    step.result = new_value(gives_condition(step.op) ? 0 : step.words()[3]);
  }
  if (step.guard != kNever || !step.has_effect() || step.op == Op::kAtomicAdd) {
    code_.steps.push_back(step);
  }
  return step.result;
}

Term StepBuilder::ask(Step step) {
  const auto [known, is_new] = known_.try_emplace(step);
  if (is_new) known->second = perform(step);
  return known->second;
}

Term StepBuilder::in_register(Term word) {
  return word.is_constant() && word != kNoBits ? read(word) : word;
}

Term StepBuilder::in_pair(Wide number) {
  const Term low = number.low;
  const bool aligned = (low.kind == Term::Kind::kValue ? low.word : low.number) % 2 == 0;
  if (!low.is_constant() && aligned && number.high == low.next()) return low;
  const Term pair = new_value(2);
  assign(pair, low);
  assign(pair.next(), number.high);
  return pair;
}

Term StepBuilder::tables() {
  if (!tables_) {
    tables_ = new_value(2);
    code_.steps.push_back({.op = Op::kTablesLow, .result = *tables_});
    code_.steps.push_back({.op = Op::kTablesHigh, .result = tables_->next()});
  }
  return *tables_;
}

// A constant stands in b, where the operands commute.
// NOLINTNEXTLINE(misc-no-recursion): only to a simpler operation
std::optional<Term> StepBuilder::simplified(Op op, Term a, Term b, Term c) {
  const auto when = [](bool holds, Term term) {
    return holds ? std::optional(term) : std::nullopt;
  };
  switch (op) {
    case Op::kAdd:
    case Op::kXor:
      return when(b == kNoBits, a);
    case Op::kSubtract:
      return a.is_constant() ? std::optional(compute(Op::kAdd, b, 0 - a.number)) : std::nullopt;
    case Op::kMultiplyAdd:
      return b == Term(1) ? compute(Op::kAdd, a, c) : when(b == kNoBits, c);
    case Op::kAnd:
      return b == kNoBits ? b : when(b == kAllBits || a == b, a);
    case Op::kOr:
      return b == kAllBits ? b : when(b == kNoBits || a == b, a);
    case Op::kShiftLeft:
    case Op::kShiftRight: {
      const Term kept = op == Op::kShiftLeft ? c : a;
      const Term entering = op == Op::kShiftLeft ? a : c;
      if (b == kNoBits || (a == kNoBits && c == kNoBits)) return kept;
      if (b.is_constant() && b.number >= 64) return kNoBits;
      const bool all_gone = b.is_constant() && b.number > 32 && entering == kNoBits;
      return when(b == Term(32) || all_gone, entering);
    }
    case Op::kBoth:
      return b == kNever || a == !b ? kNever : when(b == kAlways || a == b, a);
    case Op::kDiffer:
      return when(b.is_constant(), b == kAlways ? !a : a);
    default:
      return std::nullopt;
  }
}

// NOLINTNEXTLINE(misc-no-recursion)
Term StepBuilder::compute(Op op, Term a, Term b, Term c, uint32_t detail) {
  if (a.is_constant() && b.is_constant()) {
    if (c.is_constant())
      return static_cast<uint32_t>(evaluate(op, detail, a.number, b.number, c.number));
    if (op == Op::kMultiplyAdd) return compute(Op::kAdd, c, a.number * b.number);
  }
  if (a.is_constant() && commutes(op)) {
    std::swap(a, b);
    detail = mirrored(detail);
  }
  if (const auto simple = simplified(op, a, b, c)) return *simple;
  const auto [known, is_new] = known_.try_emplace({op, a, b, c, detail});
  if (is_new) known->second = perform({op, in_register(a), b, in_register(c), detail});
  return known->second;
}

Term StepBuilder::select(Term condition, Term then, Term otherwise) {
  if (condition.is_constant() || then == otherwise) return condition == kNever ? otherwise : then;
  if (then.is_constant() && then != kNoBits) {
    std::swap(then, otherwise);
    condition = !condition;
  }
  return ask({Op::kSelect, in_register(then), otherwise, condition});
}

Wide StepBuilder::wide(Term a, Term b, Wide c) {
  if (a.is_constant()) std::swap(a, b);
  if (b == kNoBits || a == kNoBits) return c;
  const auto added = c.constant();
  if (a.is_constant() && added) return Wide::of(evaluate(Op::kWide, 0, a.number, b.number, *added));
  if (b == Term(1) && c.low == kNoBits) return {a, c.high};
  const Term pair = ask({Op::kWide, in_register(a), b, added == 0U ? kNoBits : in_pair(c)});
  return {pair, pair.next()};
}

Term StepBuilder::new_variable(Term initial) { return read(initial); }

void StepBuilder::assign(Term variable, Term word, Term guard) {
  if (guard == kNever) return;
  code_.steps.push_back({.op = Op::kMove, .b = word, .guard = guard, .result = variable});
}

uint32_t StepBuilder::start_loop() {
  perform({.op = Op::kLoopStart, .detail = loops_});
  return loops_++;
}

void StepBuilder::repeat_if_any(uint32_t loop, Term condition) {
  const Term lanes = ask({Op::kBallot, condition});
  perform({.op = Op::kRepeat, .a = compare(lanes, relation::kGreater, 0), .detail = loop});
}

Steps StepBuilder::finish() {
  std::vector<bool> used(code_.values.size());
  const auto matters = [&](const Step& step) {
    return step.has_effect() || used[step.result.number];
  };
  // A loop's variable may be read before the step that sets it, so once is not enough.
  for (bool changed = true; changed;) {
    changed = false;
    for (const auto& step : std::views::reverse(code_.steps)) {
      if (!matters(step)) continue;
      for (const Term term : {step.a, step.b, step.c, step.guard}) {
        if (term.kind != Term::Kind::kValue || used[term.number]) continue;
        used[term.number] = changed = true;
      }
    }
  }
  std::erase_if(code_.steps, [&](const Step& step) { return !matters(step); });
  return std::move(code_);
}

}  // namespace warpglass::instrument
