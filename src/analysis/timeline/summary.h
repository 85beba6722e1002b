#pragma once

#include "analysis/kernel_labels.h"
#include "analysis/report.h"
#include "analysis/timeline/host_doing.h"

namespace warpglass::analysis {

// What the whole program did, from its timeline. It takes one pass over the intervals for the
// totals and one over the GPUs' work for the gaps, and adds its findings and notes to the report.
class TimelineSummary final : public ReportPart {
 public:
  explicit TimelineSummary(Report& report);

  [[nodiscard]] std::vector<Table> tables() const override;
  [[nodiscard]] std::vector<Table> long_tables() const override;

  const timeline::Timeline& model;
  timeline::Totals totals;
  timeline::GpuUses uses;
  std::vector<timeline::HostDoing> doings;  // in each of the long gaps
  KernelLabels labels;
  // False if a filter left kernels out, or kernels launched work that has no record. The gaps
  // between the others then mean nothing.
  bool has_every_kernel = true;
};

// The costliest come first.
std::vector<Finding> program_findings(const TimelineSummary& summary);

}  // namespace warpglass::analysis
