#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "analysis/findings.h"
#include "analysis/losses.h"

namespace warpglass::analysis {

// A profile, its replay and every analysis of them. The parts point into each other, so it stays
// where it was made.
struct Report {
  // Throws Error if the path is no profile that this version can read.
  explicit Report(const std::filesystem::path& path);
  Report(const Report&) = delete;
  Report& operator=(const Report&) = delete;

  profile::Profile profile;
  profile::Trace trace;
  std::vector<LossRow> losses;
  std::vector<std::string> scope;
  std::vector<std::string> method;
  std::vector<KernelAnalysis> kernels;
  std::vector<Finding> findings;

  // All but the findings, which stand apart in a report.
  [[nodiscard]] std::vector<Table> tables() const;
};

}  // namespace warpglass::analysis
