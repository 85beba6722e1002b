#pragma once

#include "analysis/report.h"

// Which changes would save the most time in the whole run, by all that the profile holds?
namespace warpglass::analysis {

struct Change {
  std::string_view kind;    // "lane_imbalance", "uncoalesced", "idle_gaps"
  std::string_view kernel;  // empty if the change is to the program around the kernels
  std::string text;
  std::optional<double> gain;    // the speed-up of the launches concerned
  std::optional<Saving> saving;  // probes and the limiter give none
  binary::SourceLine source;
  std::string_view function;   // empty unless the change is to one
  uint64_t configuration = 0;  // the id of the one whose counters show it best, or 0
  std::optional<Moment> moment;
  bool is_gain_measured = false;  // on a replay

  [[nodiscard]] bool is_measured() const {
    return is_gain_measured || (saving && saving->is_measured);
  }
  // "lane imbalance".
  [[nodiscard]] std::string name() const;
};

// The one list of changes that every output shows.
struct Advice {
  explicit Advice(const Report& report);

  // The greatest saving first. Savings do not add up: each supposes that nothing else changes.
  std::vector<Change> changes;
  double run_ns = 0;  // the GPUs' time without start-up; without a timeline, all kernels' time
};

// That of the launch configuration with the most time; null if the kernel has no verdict.
const Diagnosis* leading_diagnosis(const Report& report, std::string_view kernel);

}  // namespace warpglass::analysis
