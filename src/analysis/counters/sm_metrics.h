#pragma once

#include "analysis/report.h"
#include "profile/counters/sm_counts.h"

namespace warpglass::analysis {

// How was each kernel's work spread over the SMs?
class SmMetrics : public ReportPart {
 public:
  explicit SmMetrics(const Report& report) : counts_(report.profile.part<profile::SmCountSums>()) {}

  [[nodiscard]] std::vector<Table> tables() const override;

 private:
  const profile::SmCountSums& counts_;
};

}  // namespace warpglass::analysis
