#pragma once

#include <string>

#include "analysis/calls/tree.h"

// What would the balancing library gain?
namespace warpglass::analysis {

enum class Cure { kNone, kCompaction, kRegrouping };

struct BalanceAdvice {
  bool uses_library = false;
  // The speed-ups are unknown for a kernel that uses the library, or with no launch traced whole.
  std::optional<double> compaction;
  std::optional<double> regrouping;  // on top of which compaction comes; unknown with no long case
  std::string_view long_case;
  Cure cure = Cure::kNone;
};

BalanceAdvice advise_balance(std::string_view kernel, const profile::TracedKernel& totals,
                             const std::vector<TreeRow>& tree);

// Empty if there is nothing to recommend.
std::string advice_text(std::string_view kernel, const BalanceAdvice& advice);

}  // namespace warpglass::analysis
