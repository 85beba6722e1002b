#pragma once

#include "analysis/probes/probe_sums.h"
#include "analysis/report.h"

namespace warpglass::analysis {

// The results of `record --probe`: their sums, and what they miss.
class ProbeReport {
 public:
  explicit ProbeReport(const Report& report);

  [[nodiscard]] const std::vector<ProbeSums>& sums() const { return sums_; }
  void add_losses(std::vector<LossRow>& losses) const;
  void add_notes(std::vector<std::string>& notes) const;

 private:
  std::vector<ProbeSums> sums_;
};

// "site", "warp" and so on; "record" for records.
std::string_view rows_name(const Figure& figure);

}  // namespace warpglass::analysis
