#pragma once

#include "analysis/calls/balance_advice.h"
#include "analysis/calls/functions.h"
#include "analysis/calls/lanes.h"
#include "analysis/calls/tree.h"

namespace warpglass::analysis {

// The answers for one kernel, over all its launches. It points into a Profile and a Trace.
struct KernelAnalysis {
  std::string_view name;
  const profile::TracedKernel* totals = nullptr;
  LaneUse lanes;
  std::vector<TreeRow> tree;  // empty if none of its events were saved
  std::vector<FunctionRow> functions;
  BalanceAdvice balance;
  profile::FunctionId id = profile::kUnknownFunction;
  // Its lanes may idle on purpose, as where one of them starts a warp's copies.
  bool has_phases = false;

  [[nodiscard]] bool makes_calls() const { return tree.size() > 1 && !has_phases; }
};

// By the sum of their launches' durations, the longest first.
std::vector<KernelAnalysis> analyse_kernels(const profile::Profile& profile,
                                            const profile::Trace& trace);

}  // namespace warpglass::analysis
