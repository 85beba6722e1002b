#include "rules/evaluation.h"

#include <fmt/format.h>

#include <algorithm>

namespace warpglass::rules {
namespace {

double time_saved(const RankedCure& cure) { return 1 - 1 / cure.gain; }

// A cause that accounts for little of a symptom does not silence it.
bool is_explained(const RankedCure& symptom, const std::vector<RankedCure>& all) {
  const std::vector<std::string>& causes = symptom.rule->unless;
  return std::any_of(all.begin(), all.end(), [&](const RankedCure& other) {
    return std::find(causes.begin(), causes.end(), other.rule->name) != causes.end() &&
           time_saved(other) >= time_saved(symptom) / 2;
  });
}

}  // namespace

Evaluation::Evaluation(const RuleSet& rules, const MetricFinder& find_metric)
    : rules_(&rules), slots_(rules.slots.size(), kUnknown) {
  for (size_t index = 0; index < slots_.size(); ++index) {
    const Slot& slot = rules.slots[index];
    if (slot.choices.empty()) slots_[index] = find_metric(slot.name).value_or(kUnknown);
  }
  for (const uint32_t index : rules.value_order) slots_[index] = largest(rules.slots[index]).second;
}

void Evaluation::suppose(const WhatIf& numbers) {
  using namespace std::string_view_literals;
  for (const uint32_t index : rules_->value_order) {
    const Slot& slot = rules_->slots[index];
    slots_[index] = slot.name == "dram"sv        ? numbers.dram
                    : slot.name == "sm"sv        ? numbers.sm
                    : slot.name == "occupancy"sv ? numbers.occupancy
                    : slot.what_if               ? value(*slot.what_if)
                                                 : largest(slot).second;
  }
}

double Evaluation::value(std::string_view name) const {
  const auto found = rules_->slot_by_name.find(name);
  return found != rules_->slot_by_name.end() ? slots_[found->second] : kUnknown;
}

std::pair<const Slot::Choice*, double> Evaluation::largest(const Slot& slot) const {
  std::pair<const Slot::Choice*, double> best{nullptr, kUnknown};
  for (const Slot::Choice& choice : slot.choices) {
    const double next = value(choice.value);
    if (is_known(next) && !(next <= best.second)) best = {&choice, next};
  }
  return best;
}

std::string Evaluation::hole_text(const Message::Piece& piece) const {
  const double number = value(piece.value);
  if (!is_known(number)) return "unknown";
  switch (piece.form) {
    case Message::Form::kDecimals:
      return fmt::format("{:.{}f}", number, piece.decimals);
    case Message::Form::kTime:
      return quantity_text(number, "ns");
    case Message::Form::kBytes:
      return quantity_text(number, "bytes");
    case Message::Form::kName: {
      const std::vector<uint32_t> read = piece.value.slots_read();
      const Slot::Choice* choice = read.empty() ? nullptr : largest(rules_->slots[read[0]]).first;
      return choice != nullptr ? choice->label : piece.value.text();
    }
    case Message::Form::kNumber:
      break;
  }
  return number_text(number);
}

std::string Evaluation::text(const Message& message) const {
  std::string result;
  for (const Message::Piece& piece : message.pieces) result += piece.words + hole_text(piece);
  return result + message.ending;
}

std::vector<std::string_view> Evaluation::missing_metrics(const Expression& expression) const {
  std::vector<std::string_view> missing;
  std::vector<bool> seen(slots_.size());
  std::vector<uint32_t> pending = expression.slots_read();
  for (size_t next = 0; next < pending.size(); ++next) {
    const uint32_t index = pending[next];
    if (seen[index] || is_known(slots_[index])) continue;
    seen[index] = true;
    const Slot& slot = rules_->slots[index];
    if (slot.is_recorded) missing.push_back(slot.name);
    for (const Slot::Choice& choice : slot.choices) {
      for (const uint32_t input : choice.value.slots_read()) pending.push_back(input);
    }
  }
  return missing;
}

const VerdictRule* Evaluation::verdict() const {
  for (const VerdictRule& rule : rules_->verdicts) {
    if (is_true(value(rule.when))) return &rule;
  }
  return nullptr;
}

std::vector<RankedCure> Evaluation::cures() const {
  const double least_gain = std::max(1.0, value("least_gain"));
  const bool is_library = is_true(value("is_library"));
  const bool is_triton = is_true(value("is_triton"));
  std::vector<RankedCure> all;
  for (const CureRule& rule : rules_->cures) {
    if (!is_true(value(rule.when))) continue;
    const double measured = rule.measured ? value(*rule.measured) : kUnknown;
    const double gain = is_known(measured) ? measured : value(rule.gain);
    const Message* advice = is_triton && rule.triton_advice ? &*rule.triton_advice : &rule.advice;
    if (is_library && rule.library_advice) advice = &*rule.library_advice;
    if (is_library && !rule.library_advice && rule.has_shipped_name) continue;
    // A user's new rule is shown whatever it gains, or its author would wonder where it went. The
    // shipped ones leave it to the gain to say whether they apply, and so do their edited copies.
    if (gain >= least_gain || (!rule.has_shipped_name && gain > 0))
      all.push_back({&rule, gain, is_known(measured), advice});
  }
  std::vector<RankedCure> kept;
  std::copy_if(all.begin(), all.end(), std::back_inserter(kept),
               [&](const RankedCure& cure) { return !is_explained(cure, all); });
  std::stable_sort(kept.begin(), kept.end(),
                   [](const RankedCure& a, const RankedCure& b) { return a.gain > b.gain; });
  return kept;
}

}  // namespace warpglass::rules
