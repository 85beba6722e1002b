#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/advice/findings.h"
#include "analysis/counters/configurations.h"
#include "analysis/source/source_page.h"
#include "profile/replay/replays.h"
#include "rules/evaluation.h"

// What holds each measured kernel back, and what would help?
namespace warpglass::analysis {

constexpr std::string_view kNoVerdict = "unknown";
constexpr std::string_view kVerdictFinding = "verdict";

struct Remedy {
  std::string_view name;
  double gain = 1;  // the speed-up
  std::string evidence;
  std::string advice;
  std::string_view rule;  // its file and line
  std::optional<HotLine> line;
  bool is_measured = false;  // on a replay; otherwise the gain is an estimate
};

struct KernelNote {
  std::string_view name;
  std::string text;
};

// It refers to the configurations, the samples, the replays and the rules.
struct Diagnosis {
  const Configuration* configuration = nullptr;
  const SourcePage* samples = nullptr;
  const profile::Replays::Launch* replay = nullptr;
  std::string_view verdict = kNoVerdict;
  std::string cause;
  std::string text;
  bool healthy = false;
  std::optional<double> dram, sm, occupancy, l2, l1;  // in percent
  bool sm_may_be_low = false;
  std::optional<double> floor_ns;  // what its bytes and FLOPs need at the roofs
  std::vector<Remedy> cures;       // the greatest gain first
  std::vector<KernelNote> notes;

  // With the figure that decided, unless that is DRAM's or the SMs': "memory-bound (L2 95%)".
  [[nodiscard]] std::string verdict_with_figure() const;

  // Made anew each time, since a profile may have a hundred thousand configurations.
  [[nodiscard]] rules::Evaluation evaluate(const rules::RuleSet& rules) const;
};

// One for each configuration, in their order.
std::vector<Diagnosis> diagnose(const rules::RuleSet& rules, const Configurations& configurations,
                                const SourcePages& sources, const profile::Replays& replays = {});

// A finding for each kernel that has a verdict or a cure.
std::vector<Finding> verdict_findings(const std::vector<Diagnosis>& diagnoses);

// Why a verdict is missing is the first thing that a reader wants to know. Caveats can come last.
enum class NoteKind : uint8_t { kWhyNoVerdict, kCaveat };

// Each note of that kind once, with the kernels that it is about.
std::vector<std::string> summed_notes(const std::vector<Diagnosis>& diagnoses, NoteKind kind);

struct WhatIfAnswer {
  std::string_view verdict = kNoVerdict;
  std::string cause;
  std::string_view cure;  // empty if there is none
  std::string advice;
};

// What the rules would say of a kernel with other DRAM, SM and occupancy figures.
class WhatIfPanel {
 public:
  WhatIfPanel(const rules::RuleSet& rules, const Diagnosis& diagnosis)
      : evaluation_(diagnosis.evaluate(rules)) {}

  WhatIfAnswer ask(const rules::WhatIf& numbers);

 private:
  rules::Evaluation evaluation_;
};

}  // namespace warpglass::analysis
