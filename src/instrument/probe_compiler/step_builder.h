#pragma once

#include <map>

#include "instrument/probe_compiler/steps.h"

namespace warpglass::instrument {

// A 64-bit number. Its words need not stand side by side.
struct Wide {
  Term low, high;

  static Wide of(uint64_t constant) {
    return {static_cast<uint32_t>(constant), static_cast<uint32_t>(constant >> 32)};
  }
  [[nodiscard]] std::optional<uint64_t> constant() const {
    if (!low.is_constant() || !high.is_constant()) return std::nullopt;
    return uint64_t{high.number} << 32 | low.number;
  }
};

// Writes steps. It works out what is constant, does nothing twice, and takes constants anywhere.
class StepBuilder {
 public:
  // From kAdd to kDiffer, but kWide and kSelect.
  Term compute(Op op, Term a, Term b, Term c = 0, uint32_t detail = 0);
  Term compare(Term a, uint32_t relations, Term b) {
    return compute(Op::kCompare, a, b, 0, relations);
  }
  Term both(Term a, Term b) { return compute(Op::kBoth, a, b); }
  Term either(Term a, Term b) { return !both(!a, !b); }
  Term select(Term condition, Term then, Term otherwise);
  Wide wide(Term a, Term b, Wide c);

  // A step whose result depends on nothing that changes while the probe runs.
  Term ask(Step step);
  // Any other. Both give the first word of its result.
  Term perform(Step step);
  Term in_register(Term word);
  Term in_pair(Wide number);
  Term tables();

  // Unlike values, variables may change, as loops need.
  Term new_variable(Term initial);
  void assign(Term variable, Term word, Term guard = kAlways);
  Term read(Term variable) { return perform({.op = Op::kMove, .b = variable}); }
  uint32_t start_loop();
  void repeat_if_any(uint32_t loop, Term condition);

  // Without the steps whose results nothing uses.
  Steps finish();

 private:
  Term new_value(unsigned words);
  std::optional<Term> simplified(Op op, Term a, Term b, Term c);

  Steps code_;
  std::map<Step, Term> known_;
  std::optional<Term> tables_;
  uint32_t loops_ = 0;
};

}  // namespace warpglass::instrument
