#pragma once

#include "analysis/report.h"

// Which changes to the kernels would save the most time, by all that the profile holds?
namespace warpglass::analysis {

struct Change {
  std::string_view kernel;
  std::string name;            // "lane imbalance", "uncoalesced"
  std::optional<double> gain;  // the kernel's estimated speed-up; probes give none
  double saved_ns = 0;         // of the kernel's time in the timeline, or else in its measurements
  binary::SourceLine source;
  std::string text;
  // Where `gain` is that of one recipe: the counters' estimate for removing the whole waste.
  std::optional<double> greatest_gain;
};

// The greatest waste first. Estimates do not add up: each supposes that nothing else changes.
std::vector<Change> suggest_changes(const Report& report);

// That of the launch configuration with the most time; null if the kernel has no verdict.
const Diagnosis* leading_diagnosis(const Report& report, std::string_view kernel);

}  // namespace warpglass::analysis
