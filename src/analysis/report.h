#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "analysis/advice/findings.h"
#include "analysis/counters/diagnosis.h"
#include "analysis/losses.h"
#include "analysis/source/source_page.h"

namespace warpglass::analysis {

// One feature's analyses. report.cpp lists them. Its constructor takes the Report, which is whole
// but for the later parts, and may add findings, losses and notes to it. The profile may be empty.
class ReportPart {
 public:
  virtual ~ReportPart() = default;

  // The same tables whatever the profile holds.
  [[nodiscard]] virtual std::vector<Table> tables() const = 0;
  // Those that are too long for `report --json`.
  [[nodiscard]] virtual std::vector<Table> long_tables() const { return {}; }
};

// A profile, its replay and every analysis of them. The parts point into each other, so it stays
// where it was made.
struct Report {
  // The path is a profile or Nsight Compute's output. Throws Error if it is neither, if a rule has
  // a mistake, or if no launch matches the choice.
  explicit Report(const std::filesystem::path& path,
                  const std::vector<std::string>& rule_folders = {},
                  const profile::LaunchChoice& choice = {});
  Report(const std::filesystem::path& path, rules::RuleSet loaded_rules,
         const profile::LaunchChoice& choice = {});
  Report();  // of nothing
  Report(const Report&) = delete;
  Report& operator=(const Report&) = delete;

  rules::RuleSet rules;
  profile::Profile profile;
  profile::Trace trace;
  std::vector<LossRow> losses;
  std::vector<std::string> scope;
  std::vector<std::string> method;
  std::vector<KernelAnalysis> kernels;
  SourcePages sources;
  Configurations configurations;
  std::vector<Diagnosis> diagnoses;
  std::vector<Finding> findings;  // the verdicts come first
  std::vector<std::shared_ptr<ReportPart>> parts;

  // T must be in report.cpp's list.
  template <typename T>
  [[nodiscard]] const T& part() const {
    return *profile::find_part<T>(parts);
  }
  // Those of `report --json`: all but the findings, which stand apart, and those that have a row
  // for each instruction, line or value of a launch.
  [[nodiscard]] std::vector<Table> tables() const;
  [[nodiscard]] std::vector<Table> all_tables() const;
};

}  // namespace warpglass::analysis
