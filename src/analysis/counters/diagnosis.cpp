#include "analysis/counters/diagnosis.h"

#include <fmt/ranges.h>

#include <set>

#include "analysis/counters/rule_inputs.h"
#include "analysis/kernel_labels.h"
#include "analysis/wording.h"

namespace warpglass::analysis {
namespace {

using rules::Evaluation;
using rules::is_known;
using rules::is_true;

std::optional<HotLine> line_for(const SourcePage* samples, std::string_view wanted) {
  using Kind = binary::InstructionKind;
  if (samples == nullptr || wanted.empty()) return std::nullopt;
  for (const auto& [name, kind] : {std::pair{"global", Kind::kGlobal},
                                   {"shared", Kind::kShared},
                                   {"local", Kind::kLocal},
                                   {"branch", Kind::kBranch}}) {
    if (wanted == name) return hottest_line(*samples, kind);
  }
  return hottest_line(*samples, wanted == "any" ? "" : wanted);
}

// A kernel's samples serve all its configurations, which may be thousands.
class HotLines {
 public:
  const std::optional<HotLine>& find(const SourcePage* samples, std::string_view wanted) {
    const auto [known, is_new] = lines_.try_emplace({samples, wanted});
    if (is_new) known->second = line_for(samples, wanted);
    return known->second;
  }

 private:
  std::map<std::pair<const SourcePage*, std::string_view>, std::optional<HotLine>> lines_;
};

// A user who wrote a rule wants to know why it says nothing.
void note_silent_rules(const rules::RuleSet& rules, const Evaluation& evaluation,
                       Diagnosis& diagnosis) {
  const auto check = [&](const rules::Rule& rule, const rules::Expression& expression) {
    if (rule.folder == 0 || is_known(evaluation.value(expression))) return true;
    if (!rules.is_users_own(rule, expression)) return true;
    std::vector<std::string_view> missing = evaluation.missing_metrics(expression);
    missing.resize(std::min<size_t>(missing.size(), 3));
    diagnosis.notes.push_back(
        {"silent_rule",
         printable(missing.empty()
                       ? fmt::format("`{}` ({}) has no value for `{}`.", rule.name, rule.place,
                                     expression.text())
                       : fmt::format("`{}` ({}) needs {}, which was not measured.", rule.name,
                                     rule.place, fmt::join(missing, " or ")))});
    return false;
  };
  for (const auto& rule : rules.verdicts) check(rule, rule.when);
  for (const auto& rule : rules.notes) check(rule, rule.when);
  for (const auto& rule : rules.cures) {
    if (rule.folder == 0 || !check(rule, rule.when)) continue;
    if (is_true(evaluation.value(rule.when))) check(rule, rule.gain);
  }
  for (const auto& roof : rules.roofs) {
    if (check(roof, roof.peak) && check(roof, roof.bandwidth)) check(roof, roof.achieved);
  }
  for (const auto& section : rules.sections) {
    for (const auto& row : section.rows) {
      if (!check(section, row.value)) break;
    }
  }
}

Diagnosis diagnose_one(const rules::RuleSet& rules, const Configuration& configuration,
                       const SourcePage* samples, const profile::Replays::Launch* replay,
                       HotLines& hot_lines) {
  Diagnosis diagnosis{&configuration, samples, replay};
  const Evaluation evaluation = diagnosis.evaluate(rules);
  const auto text = [&](const rules::Message& message) {
    return printable(evaluation.text(message));
  };
  const auto number = [&](std::string_view name) {
    const double value = evaluation.value(name);
    return is_known(value) ? std::optional(value) : std::nullopt;
  };
  diagnosis.dram = number("dram");
  diagnosis.sm = number("sm");
  diagnosis.occupancy = number("occupancy");
  diagnosis.l2 = number("l2");
  diagnosis.l1 = number("l1");
  diagnosis.sm_may_be_low = is_true(evaluation.value("sm_may_be_low"));
  diagnosis.floor_ns = number("floor_time");

  for (const auto& [rule, gain, is_measured, advice] : evaluation.cures()) {
    diagnosis.cures.push_back({rule->name, gain, text(rule->evidence), text(*advice), rule->place,
                               hot_lines.find(samples, rule->line), is_measured});
  }
  if (const rules::VerdictRule* verdict = evaluation.verdict()) {
    diagnosis.verdict = verdict->name;
    diagnosis.cause = text(verdict->cause);
    diagnosis.text = text(verdict->text);
    diagnosis.healthy = verdict->healthy && diagnosis.cures.empty();
    if (diagnosis.healthy) diagnosis.text += " " + text(*verdict->healthy);
  }
  for (const rules::NoteRule& note : rules.notes) {
    if (is_true(evaluation.value(note.when)))
      diagnosis.notes.push_back({note.name, text(note.text)});
  }
  note_silent_rules(rules, evaluation, diagnosis);
  return diagnosis;
}

}  // namespace

Evaluation Diagnosis::evaluate(const rules::RuleSet& rules) const {
  return evaluate_launch(rules, configuration->mean, samples, replay);
}

std::string Diagnosis::verdict_with_figure() const {
  const bool is_of_l1 = cause == "l1" || cause == "shared";
  const std::optional<double> figure = cause == "l2" ? l2 : is_of_l1 ? l1 : std::nullopt;
  return printable(verdict) +
         (figure ? fmt::format(" ({} {:.0f}%)", is_of_l1 ? "L1" : "L2", *figure) : "");
}

std::vector<Diagnosis> diagnose(const rules::RuleSet& rules, const Configurations& configurations,
                                const SourcePages& sources, const profile::Replays& replays) {
  std::vector<Diagnosis> diagnoses;
  HotLines hot_lines;
  diagnoses.reserve(configurations.list.size());
  for (const Configuration& configuration : configurations.list) {
    const SourcePage* const samples = find_page(sources, configuration.mean.kernel);
    const profile::Replays::Launch* replay = replays.find(configuration.mean.kernel);
    if (replay != nullptr &&
        (replay->grid != configuration.mean.grid || replay->block != configuration.mean.block))
      replay = nullptr;
    diagnoses.push_back(diagnose_one(rules, configuration, samples, replay, hot_lines));
  }
  return diagnoses;
}

std::vector<Finding> verdict_findings(const std::vector<Diagnosis>& diagnoses) {
  std::vector<Finding> findings;
  for (const Diagnosis& diagnosis : diagnoses) {
    if (diagnosis.verdict == kNoVerdict && diagnosis.cures.empty()) continue;
    const profile::MeasuredLaunch& launch = diagnosis.configuration->mean;
    Finding finding{.kind = kVerdictFinding, .kernel = launch.kernel};
    finding.text = short_name(launch.kernel) + ":";
    if (diagnosis.verdict != kNoVerdict) {
      finding.text += fmt::format(" {}. {}", printable(diagnosis.verdict), diagnosis.text);
    }
    if (!diagnosis.cures.empty()) {
      const Remedy& first = diagnosis.cures[0];
      finding.share = std::max(0.0, 1 - 1 / first.gain);
      finding.text += fmt::format(" {} {}", first.evidence, first.advice);
    }
    findings.push_back(std::move(finding));
  }
  return findings;
}

std::vector<std::string> summed_notes(const std::vector<Diagnosis>& diagnoses, NoteKind kind) {
  constexpr size_t kMaxNotes = 20;
  struct Subjects {
    std::string_view text;
    size_t configurations = 0;
    std::set<std::string_view> kernels;
  };
  std::vector<Subjects> all;
  for (const Diagnosis& diagnosis : diagnoses) {
    for (const KernelNote& note : diagnosis.notes) {
      if ((note.name == "no_verdict") != (kind == NoteKind::kWhyNoVerdict)) continue;
      auto same = std::find_if(all.begin(), all.end(),
                               [&](const Subjects& known) { return known.text == note.text; });
      if (same == all.end() && all.size() > kMaxNotes) continue;
      if (same == all.end()) same = all.insert(same, {note.text});
      ++same->configurations;
      same->kernels.insert(diagnosis.configuration->mean.kernel);
    }
  }
  std::vector<std::string> notes;
  for (const auto& [text, configurations, kernels] : all) {
    const bool is_of_all = configurations == diagnoses.size();
    notes.push_back(
        is_of_all ? std::string(text)
                  : fmt::format("{}: {}", name_list({kernels.begin(), kernels.end()}, 4), text));
  }
  if (notes.size() > kMaxNotes) notes.back() = "The table kernel_notes has more notes.";
  return notes;
}

WhatIfAnswer WhatIfPanel::ask(const rules::WhatIf& numbers) {
  evaluation_.suppose(numbers);
  WhatIfAnswer answer;
  if (const rules::VerdictRule* verdict = evaluation_.verdict()) {
    answer.verdict = verdict->name;
    answer.cause = evaluation_.text(verdict->cause);
  }
  if (const auto cures = evaluation_.cures(); !cures.empty()) {
    answer.cure = cures[0].rule->name;
    answer.advice = evaluation_.text(*cures[0].advice);
  }
  return answer;
}

}  // namespace warpglass::analysis
