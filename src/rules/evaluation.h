#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "rules/rule_set.h"

namespace warpglass::rules {

using MetricFinder = std::function<std::optional<double>(std::string_view name)>;

// The three numbers of a verdict, in percent.
struct WhatIf {
  double dram = 0;
  double sm = 0;
  double occupancy = 0;
};

struct RankedCure {
  const CureRule* rule = nullptr;
  double gain = 1;
  bool is_measured = false;
  const Message* advice = nullptr;  // the one that suits whoever wrote the kernel
};

// The rules, applied to one kernel's metrics. It refers to the rules.
class Evaluation {
 public:
  Evaluation(const RuleSet& rules, const MetricFinder& find_metric);

  // Takes these three in place of the kernel's own, and the rules' [what_if] values in place of
  // theirs. It costs some microseconds, and may be called again and again.
  void suppose(const WhatIf& numbers);

  [[nodiscard]] double value(const Expression& expression) const {
    return expression.evaluate(slots_);
  }
  [[nodiscard]] double value(std::string_view name) const;
  [[nodiscard]] std::string text(const Message& message) const;
  // The metrics behind an expression that were not measured.
  [[nodiscard]] std::vector<std::string_view> missing_metrics(const Expression& expression) const;

  // Null if none holds.
  [[nodiscard]] const VerdictRule* verdict() const;
  // The greatest gain comes first.
  [[nodiscard]] std::vector<RankedCure> cures() const;

 private:
  // The choice and its value; null if all are unknown.
  [[nodiscard]] std::pair<const Slot::Choice*, double> largest(const Slot& slot) const;
  [[nodiscard]] std::string hole_text(const Message::Piece& piece) const;

  const RuleSet* rules_;
  std::vector<double> slots_;
};

}  // namespace warpglass::rules
