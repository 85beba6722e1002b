#pragma once

#include "analysis/probes/probe_sums.h"
#include "analysis/report.h"

namespace warpglass::analysis {

// The results of `record --probe`: their tables, what they miss, and the cures that they suggest.
class ProbeReport : public ReportPart {
 public:
  explicit ProbeReport(Report& report);

  [[nodiscard]] const std::vector<ProbeSums>& sums() const { return sums_; }
  [[nodiscard]] std::vector<Table> tables() const override;
  [[nodiscard]] std::vector<Table> long_tables() const override;

 private:
  const profile::Profile& profile_;
  const profile::probes::ProbeResults* results_;  // null for a profile without parts
  std::vector<ProbeSums> sums_;
};

// "site", "warp" and so on; "record" for records.
std::string_view rows_name(const Figure& figure);

}  // namespace warpglass::analysis
